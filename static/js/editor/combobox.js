import { html } from "./dom.js";
import { cleanLabel } from "./triplets.js";

const PAUSE_MS = 60;
// There the photo lies below the fields, and a long list would cover it.
const narrow = matchMedia("(max-width: 60rem)");

/**
 * A label field with suggestions. Enter takes what was typed, unless the arrows chose a suggestion; Tab takes the
 * first one that continues it. So a new label is never swapped for a suggestion behind the typist's back.
 */
export class Combobox {
  #options = [];
  #active = -1;
  #saved = "";
  #request = 0;
  #timer;

  /** `suggest(text)` resolves to options {label, concept?}. `commit(option, byKey)` receives the choice. */
  constructor(input, { suggest, commit, leave, opensOnFocus }) {
    Object.assign(this, { input, suggest, commit, leave });
    this.list = html("ul", { id: `${input.id}-options`, class: "options", role: "listbox", "aria-label": "Suggestions", hidden: "" });
    input.after(this.list);
    input.setAttribute("aria-controls", this.list.id);
    input.addEventListener("input", () => this.#typed());
    input.addEventListener("keydown", (event) => this.#key(event));
    input.addEventListener("focus", () => (input.value ? input.select() : opensOnFocus && this.#typed()));
    // Switching to another window blurs the field too, and must not commit half a word.
    input.addEventListener("blur", () => document.activeElement !== input && this.flush());
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /** Show a stored label, unless that would overwrite what is being typed. */
  show(label) {
    if (label === this.#saved && this.input.value !== label && document.activeElement === this.input) return;
    this.#saved = label;
    if (this.input.value !== label) this.input.value = label;
  }

  flush() {
    const label = cleanLabel(this.input.value);
    if (label && label !== this.#saved) this.#choose({ label }, false);
    else this.#revert();
  }

  #revert() {
    this.input.value = this.#saved;
    this.#close();
  }

  #choose(option, byKey) {
    this.input.value = this.#saved = option.label;
    this.#close();
    this.commit(option, byKey);
  }

  #typed() {
    const text = cleanLabel(this.input.value);
    this.#active = -1;
    this.#draw();
    clearTimeout(this.#timer);
    const request = ++this.#request;
    this.#timer = setTimeout(async () => {
      const options = await this.suggest(text);
      if (request !== this.#request) return;
      [this.#options, this.#active] = [narrow.matches ? options.slice(0, 4) : options, -1];
      this.#draw();
    }, PAUSE_MS);
  }

  #close() {
    clearTimeout(this.#timer);
    this.#request++;
    [this.#options, this.#active] = [[], -1];
    this.#draw();
  }

  #completion() {
    const text = cleanLabel(this.input.value);
    return text && this.#options[0]?.label.startsWith(text) ? this.#options[0] : undefined;
  }

  #key(event) {
    if (event.isComposing || event.ctrlKey || event.metaKey) return;
    const label = cleanLabel(this.input.value);
    const chosen = this.#options[this.#active];
    if (event.key === "ArrowDown" && !this.#options.length) {
      this.#typed();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const stops = this.#options.length + 1;
      this.#active = ((this.#active + 1 + (event.key === "ArrowDown" ? 1 : -1) + stops) % stops) - 1;
      this.#draw();
    } else if (event.key === "Enter") {
      if (chosen || label) this.#choose(chosen ?? { label }, true);
      else this.leave();
    } else if (event.key === "Tab" && !event.shiftKey && (chosen || label !== this.#saved) && (chosen || label)) {
      this.#choose(chosen ?? this.#completion() ?? { label }, true);
    } else if (event.key === "Escape") {
      this.#revert();
      this.leave();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #draw() {
    const completion = this.#active < 0 && this.#completion();
    const rows = this.#options.map((option, index) =>
      html(
        "li",
        { id: `${this.list.id}-${index}`, role: "option", "aria-selected": `${index === this.#active}`, onclick: () => this.#choose(option, true) },
        html("span", {}, option.label),
        option.concept && html("small", {}, `reuse box ${option.concept.number}`),
        option === completion && html("kbd", { "aria-hidden": "true" }, "Tab"),
      ),
    );
    this.list.replaceChildren(...rows);
    this.list.hidden = !rows.length;
    this.input.setAttribute("aria-expanded", `${rows.length > 0}`);
    if (rows[this.#active]) this.input.setAttribute("aria-activedescendant", rows[this.#active].id);
    else this.input.removeAttribute("aria-activedescendant");
  }
}
