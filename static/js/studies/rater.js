import { bindDialogs, byId, digitOf, onSingleClick } from "../editor/dom.js";
import { drawSaveStatus, setText } from "../editor/panel.js";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** One level of a graph at a time. A rating moves on to the next statement that has none. */
export class Rater {
  #rows = all("[data-statement]");

  /** `options` are a `submit` function, and perhaps `mayRate(id, score)` and `afterDrawing(rater)`. */
  constructor(store, options) {
    Object.assign(this, { store, options });
    for (const row of this.#rows) {
      for (const button of all("[data-score]", row)) onSingleClick(button, () => this.rate(row, Number(button.dataset.score)));
      row.addEventListener("focusin", () => this.open(row));
    }
    for (const tab of all("[data-opens-level]")) {
      const own = this.#rows.filter((row) => row.dataset.level === tab.dataset.opensLevel);
      tab.addEventListener("click", () => this.open(own.find((row) => !this.#score(row)) ?? own[0]));
    }
    byId("hide-boxes").addEventListener("click", () => this.#toggleBoxes());
    onSingleClick(byId("submit"), () => this.submit());
    document.addEventListener("keydown", (event) => this.#key(event));
    store.addEventListener("change", () => this.draw());
    store.addEventListener("conflict", () => setText(byId("notice"), "This was changed in another tab. You now see the latest."));
    store.addEventListener("refused", (event) => setText(byId("notice"), event.detail));
    bindDialogs();
  }

  get waiting() {
    return this.#rows.filter((row) => !this.#score(row));
  }

  start() {
    this.open(this.waiting[0] ?? this.#rows[0]);
    byId("editor").dataset.ready = "";
  }

  open(row) {
    this.current = row;
    this.draw();
    row.scrollIntoView({ block: "nearest" });
  }

  rate(row, score) {
    this.open(row);
    if (this.options.mayRate?.(row.dataset.statement, score) === false) return;
    setText(byId("notice"), "");
    this.store.set(row.dataset.statement, { score });
    const { waiting } = this;
    const next = waiting.find((each) => this.#rows.indexOf(each) > this.#rows.indexOf(row)) ?? waiting[0];
    if (next) this.#goTo(next);
    else byId("submit").focus({ preventScroll: true });
  }

  submit() {
    if (!this.waiting.length && !this.store.submitting) this.options.submit();
  }

  draw() {
    const { level } = this.current.dataset;
    const { waiting } = this;
    byId("editor").dataset.level = level;
    byId("editor").classList.toggle("submitting", this.store.submitting);
    for (const section of all("[data-shows-level]")) section.hidden = section.dataset.showsLevel !== level;
    for (const tab of all("[data-opens-level]")) {
      tab.setAttribute("aria-pressed", `${tab.dataset.opensLevel === level}`);
      tab.classList.toggle("rated", !waiting.some((row) => row.dataset.level === tab.dataset.opensLevel));
    }
    for (const row of this.#rows) {
      row.classList.toggle("current", row === this.current);
      for (const button of all("[data-score]", row)) button.setAttribute("aria-pressed", `${Number(button.dataset.score) === this.#score(row)}`);
    }
    byId("submit").disabled = waiting.length > 0;
    byId("submit-text").textContent = waiting.length ? `${waiting.length} left to rate` : "Continue";
    drawSaveStatus(this.store);
    this.options.afterDrawing?.(this);
  }

  #score(row) {
    return this.store.item(row.dataset.statement)?.value.score;
  }

  /** With the focus there, a screen reader says the statement. */
  #goTo(row) {
    if (!row) return;
    this.open(row);
    row.focus({ preventScroll: true });
  }

  #toggleBoxes() {
    byId("hide-boxes").setAttribute("aria-pressed", `${byId("editor").classList.toggle("bare")}`);
  }

  #key(event) {
    if (document.querySelector("dialog[open]") || this.store.submitting || event.altKey) return;
    const step = (direction) => () => this.#goTo(this.#rows[this.#rows.indexOf(this.current) + direction]);
    const score = !event.repeat && digitOf(event);
    const keys = event.ctrlKey || event.metaKey
      ? { enter: () => this.submit() }
      : {
          arrowup: step(-1),
          arrowdown: step(1),
          h: () => this.#toggleBoxes(),
          enter: !event.target.matches("a, button") && (() => this.submit()),
          ...(score && score <= 5 && { [event.key.toLowerCase()]: () => this.rate(this.current, score) }),
        };
    const action = keys[event.key?.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
