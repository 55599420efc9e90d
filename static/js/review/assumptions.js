import { byId, html } from "../editor/dom.js";
import { newItemId } from "../editor/store.js";

const tidy = (text) => text.split(/\s+/).filter(Boolean).join(" ");

/** A causal graph's assumptions, each in a field that saves as it is typed in. An empty one always ends the list. */
export class Assumptions {
  #rows = new Map();
  #blankId;

  constructor(store, { longest, leave }) {
    Object.assign(this, { store, longest, leave });
  }

  draw() {
    const written = this.store.items.filter(({ value }) => value.kind === "assumption");
    if (!this.#blankId || this.store.item(this.#blankId)) this.#blankId = newItemId();
    const texts = new Map([...written.map(({ id, value }) => [id, value.text]), [this.#blankId, ""]]);
    for (const [id, row] of this.#rows) {
      if (!texts.has(id) && this.#rows.delete(id)) row.remove();
    }
    [...texts].forEach(([id, text], index) => {
      // Rows are never moved, since that would take the focus from the typist.
      if (!this.#rows.has(id)) this.#rows.set(id, byId("assumptions").insertBefore(this.#row(id), byId("assumptions").children[index] ?? null));
      const [field, remove] = this.#rows.get(id).children;
      if (tidy(field.value) !== tidy(text)) field.value = text;
      field.ariaLabel = id === this.#blankId ? "New assumption" : `Assumption ${index + 1}`;
      remove.hidden = id === this.#blankId;
    });
  }

  write() {
    this.#rows.get(this.#blankId).firstChild.focus();
  }

  #row(id) {
    const oninput = ({ target }) => this.store.set(id, { kind: "assumption", text: target.value }, { typing: true });
    const onkeydown = (event) => {
      if (event.isComposing || event.ctrlKey || event.metaKey || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      this.leave();
    };
    const placeholder = "What must one know to get from the photo to the answer?";
    return html(
      "li",
      {},
      html("textarea", { rows: 2, maxlength: this.longest, placeholder, oninput, onkeydown }),
      html("button", { type: "button", class: "tool", "aria-label": "Remove this assumption", onclick: () => this.store.set(id, null) }, "✕"),
    );
  }
}
