import { byId, onSingleClick, pageSettings } from "../editor/dom.js";
import { Store } from "../editor/store.js";
import { Assumptions } from "./assumptions.js";
import { GraphEditor } from "./graph-editor.js";

const settings = pageSettings();
const store = new Store({ ...settings, holdsUnfinished: true });
const kindButtons = document.querySelectorAll("[data-part]");
const assumptions = new Assumptions(store, { longest: settings.longestAssumption, leave: () => editor.stage.focus() });
let drawn = null;

function hint({ composing, selected, value }) {
  if (!composing || selected) return null;
  if (value.kind) return `Fill in the ${value.kind}, with Enter after each label. Drag a box first if it is in view.`;
  return value.subject_box ? null : "Drag a box around a thing or click a numbered one. To do without boxes, choose below.";
}

function afterDrawing({ value }) {
  byId("editor").dataset.part = value.kind ?? "";
  for (const button of kindButtons) button.setAttribute("aria-pressed", `${button.dataset.part === value.kind}`);
  assumptions.draw();
  byId("rung").value = store.item("rung").value.text;
  const { drawing, standing } = store.state;
  // The server drew it, with every label escaped.
  if (drawn !== drawing) byId("drawing").innerHTML = drawn = drawing;
  byId("standing").textContent = standing;
  byId("standing").className = `tag ${standing === "approved" ? "tag-done" : "tag-doubt"}`;
}

const editor = new GraphEditor(store, {
  ...settings,
  noun: "part",
  canAdd: true,
  prompt: "Change any word or box. An object changes wherever the graph names it.",
  conflict: "Someone else changed this graph first. You now see their version.",
  keys: { w: () => assumptions.write(), n: () => byId("skip").click() },
  describe: ({ value }) => value.kind,
  hint,
  afterDrawing,
  submit: () => store.submit(),
});
for (const button of kindButtons) onSingleClick(button, () => editor.setKind(button.dataset.part));
byId("rung").addEventListener("change", ({ target }) => store.set("rung", { kind: "rung", text: target.value }));
editor.start();
if (!store.item(editor.currentId)) editor.step(1);
