import { bindDialogs, byId, digitOf, onSingleClick } from "./dom.js";
import { ROLES } from "./triplets.js";

const ZOOM_STEP = 1.5;

/** Connects the page's buttons and keys to the editor. Every action has both. */
export function bindControls(editor) {
  const { stage } = editor;
  const toggleBoxes = () => byId("hide-boxes").setAttribute("aria-pressed", `${stage.frame.classList.toggle("bare")}`);
  const buttons = {
    swap: () => editor.swap(),
    "same-box": () => editor.shareBox(),
    add: () => editor.compose(),
    "stop-editing": () => editor.compose(),
    remove: () => editor.remove(),
    discard: () => editor.discard(),
    submit: () => editor.submit(),
  };
  const repeatable = {
    undo: () => editor.undo(),
    "zoom-in": () => stage.zoom(ZOOM_STEP),
    "zoom-out": () => stage.zoom(1 / ZOOM_STEP),
    "zoom-fit": () => stage.zoom(0),
    "hide-boxes": toggleBoxes,
  };
  for (const [id, action] of Object.entries(buttons)) onSingleClick(byId(id), action);
  for (const [id, action] of Object.entries(repeatable)) byId(id).addEventListener("click", action);
  for (const role of ROLES) onSingleClick(byId(`${role}-box`), (event) => editor.selectBox(role, { byKey: !event.detail }));
  for (const button of document.querySelectorAll("[data-verdict]")) {
    onSingleClick(button, () => editor.judge(button.dataset.verdict));
  }
  bindDialogs();

  const keys = {
    s: () => editor.fields.subject.input.focus(),
    r: () => editor.fields.relation.input.focus(),
    o: () => editor.fields.object.input.focus(),
    b: () => editor.selectNextBox(),
    x: buttons.swap,
    a: buttons.add,
    u: repeatable.undo,
    h: toggleBoxes,
    "+": repeatable["zoom-in"],
    "=": repeatable["zoom-in"],
    "-": repeatable["zoom-out"],
    0: repeatable["zoom-fit"],
    arrowup: () => editor.step(-1),
    arrowleft: () => editor.step(-1),
    arrowdown: () => editor.step(1),
    arrowright: () => editor.step(1),
    delete: buttons.remove,
    backspace: buttons.remove,
    escape: () => editor.escape(),
    ...editor.options.keys,
  };

  function actionFor(event) {
    const key = event.key?.toLowerCase() ?? "";
    const typing = event.target.matches("input, textarea, select");
    if (event.ctrlKey || event.metaKey) {
      if (key === "enter") return buttons.submit;
      return key === "z" && !event.shiftKey && !(typing && event.target.value) && repeatable.undo;
    }
    if (typing) {
      // In the empty field of a thing that has no box yet, a number still reuses one.
      const awaitsBox = event.target.id === editor.drawing && !event.target.value && !editor.describing;
      return awaitsBox && editor.concepts[key - 1] && (() => editor.pressNumber(Number(key)));
    }
    if (stage.nudge(event)) return () => {};
    if (event.altKey || (event.repeat && !key.startsWith("arrow"))) return null;
    if (key === "enter") return event.target === stage.frame && (() => editor.confirm());
    const digit = !keys[key] && digitOf(event);
    return digit ? () => editor.pressNumber(digit) : keys[key];
  }

  document.addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]") || editor.store.submitting) return;
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
