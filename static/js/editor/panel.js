import { byId, html } from "./dom.js";
import { LETTERS } from "./painting.js";
import { ROLES, boxField, firstMissing, sentence } from "./triplets.js";

const SAVE_STATUS = {
  saved: "Saved",
  saving: "Saving…",
  done: "Saved",
  offline: "No connection. Your work is kept here.",
  "locked-out": "Please reload. Your work is kept here.",
};
const MARKS = { keep: "✓", irrelevant: "–", wrong: "✕", reject: "✕" };

export const sceneOf = (value) => ({
  boxes: { subject: value.subject_box, object: value.object_box },
  labels: { subject: value.subject, object: value.object },
});

/** Draws everything around the photo from the editor's state. */
export function drawPanel(editor) {
  const { store, value, composing } = editor;
  const position = editor.listed.findIndex((item) => item.id === editor.currentId) + 1;
  const noun = editor.options.noun;
  byId("editor").dataset.mode = composing ? "composing" : "judging";
  byId("editor").classList.toggle("submitting", store.submitting);
  byId("card-title").textContent = composing ? `New ${noun}` : `${noun} ${position} of ${editor.listed.length}`;
  setText(byId("hint"), editor.options.hint(editor) ?? hint(editor));
  setText(byId("spoken"), composing ? "" : sentence(value));
  for (const [field, combobox] of Object.entries(editor.fields)) combobox.show(value[field]);
  for (const role of ROLES) {
    const button = byId(`${role}-box`);
    button.setAttribute("aria-pressed", `${editor.drawing === role || editor.selected === role}`);
    button.classList.toggle("drawn", Boolean(value[boxField(role)]));
  }
  byId("same-box").disabled = !value.subject_box;
  for (const button of document.querySelectorAll("[data-verdict]")) {
    button.setAttribute("aria-pressed", `${button.dataset.verdict === value.verdict}`);
  }
  byId("undo").disabled = !store.canUndo;
  drawSaveStatus(store);
  drawList(editor);
  drawConcepts(editor);
}

export function drawSaveStatus(store) {
  const status = byId("save-status");
  if (!status) return;
  setText(status, SAVE_STATUS[store.status]);
  status.dataset.status = store.status;
}

/** A live region is read out again whenever it is written to. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function hint({ value, selected, drawing, composing, describing, options, concepts, waiting }) {
  if (selected) {
    const drag = drawing ? "Drag a new box, or move" : "Move";
    return `${drag} box ${LETTERS[selected]} with the arrow keys. Shift resizes. Enter ends.`;
  }
  if (!composing) return waiting.length || !options.verdicts.length ? options.prompt : options.finalPrompt;
  const reuse = concepts.length ? ", or click a numbered one" : "";
  const other = drawing ? `Drag a box around the other thing${reuse}.` : "Name the thing in box B, then press Enter.";
  return {
    subject_box: `Drag a box around a thing${reuse}.`,
    subject: "Name the thing in box A, then press Enter.",
    relation: "How does it relate to another thing? Type “is” to describe it.",
    object: describing ? "Describe it in a word or two, then press Enter. It needs no second box." : other,
    object_box: `Drag a box around “${value.object}”${reuse}.`,
  }[firstMissing(value)] ?? "";
}

/** Rows are rebuilt only when they differ, so that a save in the background cannot swallow a click. */
function redraw(container, content, build) {
  const signature = JSON.stringify(content);
  if (container.signature === signature) return false;
  container.signature = signature;
  const focused = [...container.querySelectorAll("button")].indexOf(document.activeElement);
  container.replaceChildren(...build());
  container.querySelectorAll("button")[focused]?.focus();
  return true;
}

function words(value) {
  return html("span", { class: "words" }, html("b", {}, value.subject), ` ${value.relation} `, html("b", {}, value.object));
}

function drawList(editor) {
  const { listed, currentId, options } = editor;
  const row = (item) => {
    const verdict = item.value.verdict ?? (item.settled ? item.proposal : null);
    const status = options.describe(item);
    return html(
      "li",
      {},
      html(
        "button",
        { type: "button", class: `row-${verdict ?? "open"}`, "data-proposal": !verdict && item.proposal, "aria-current": item.id === currentId && "true", onclick: () => editor.open(item.id) },
        html("span", { class: "row-mark", "aria-hidden": "true" }, MARKS[verdict] ?? (options.verdicts.length ? "" : "+")),
        words(item.value),
        status && html("small", { class: item.doubtful && !verdict && "doubtful" }, status),
      ),
    );
  };
  if (redraw(byId("items"), [listed, currentId], () => listed.map(row))) {
    const [list, current] = [byId("lists"), byId("items").querySelector("[aria-current]")];
    if (current) list.scrollTop = current.offsetTop - list.clientHeight / 2 + current.offsetHeight / 2;
  }
  const knownRow = (value) => {
    const [show, hide] = [() => editor.stage.peek(sceneOf(value)), () => editor.stage.peek(null)];
    const events = { onpointerenter: show, onfocus: show, onpointerleave: hide, onblur: hide };
    const mark = html("span", { class: "row-mark", "aria-hidden": "true" }, "✓");
    return html("li", {}, html("button", { type: "button", class: "row-known", ...events }, mark, words(value)));
  };
  redraw(byId("known"), options.known, () => options.known.map(knownRow));
  byId("known-section").hidden = !options.known.length;
  byId("items-section").hidden = !listed.length;
}

function drawConcepts(editor) {
  const chip = (concept) =>
    html(
      "button",
      { type: "button", class: "chip", onclick: () => editor.drawing && editor.pick(editor.drawing, concept) },
      html("b", {}, `${concept.number}`),
      ` ${concept.label}`,
    );
  const concepts = editor.composing ? editor.concepts : [];
  redraw(byId("concepts"), concepts, () => concepts.map(chip));
  byId("concepts").hidden = !concepts.length;
}
