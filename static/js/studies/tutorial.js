import { pageSettings } from "../editor/dom.js";
import { Editor } from "../editor/editor.js";
import { Store } from "../editor/store.js";
import { firstMissing, overlap, sameBox } from "../editor/triplets.js";
import { coach } from "./coach.js";
import { KINDS } from "./kinds.js";

// In pixels of img/tutorial.svg.
const BOXES = {
  mug: [286, 232, 384, 322],
  table: [130, 318, 670, 560],
  book: [430, 276, 590, 322],
  cat: [318, 424, 500, 562],
  clock: [590, 56, 700, 166],
  window: [80, 50, 260, 210],
};
const statement = (subject, relation, object) => (
  { subject, subject_box: BOXES[subject], relation, object, object_box: BOXES[object], verdict: null }
);

const LESSONS = [
  {
    value: statement("mug", "on", "table"),
    verdict: "keep",
    lesson: "Each statement links box A to box B. This one is true, and it helps to answer the question. Choose Keep, or press 1.",
    why: "The mug is on the table, and that says where it is. Choose Keep.",
  },
  {
    value: statement("clock", "right of", "window"),
    verdict: "irrelevant",
    lesson: "Good. This one is true as well. But does it help to say where the mug is?",
    why: "It is true, but it says nothing about the mug. Choose Not relevant.",
  },
  {
    value: statement("cat", "riding", "table"),
    verdict: "wrong",
    lesson: "Right. Now look at the picture: is this one true?",
    why: "The cat is not riding the table. Choose Wrong.",
  },
  {
    value: { ...statement("mug", "next to", "book"), object: "phone" },
    verdict: "keep",
    fixed: ({ object }) => object.includes("book"),
    lesson: "When a useful statement is nearly right, fix it. Click “phone”, type “book”, press Enter, then choose Keep.",
    why: "Box B holds a book. Change “phone” to “book”, then choose Keep.",
  },
];

const EXPANSION_STEPS = {
  subject_box: "Now add what is missing. The book tells us more about where the mug is: drag a box around the book.",
  subject: "Type “book” and press Enter.",
  relation: "Type “next to” and press Enter.",
  object: "The mug has a box already, so just click the mug. For a new thing you would drag a box and name it.",
  object_box: "Click the mug to reuse its box.",
};

const settings = pageSettings();
const kind = KINDS[settings.kind];
const goOn = () => location.assign(settings.nextUrl);
let correction = null;

const verification = {
  items: LESSONS.map(({ value }, index) => ({ id: `${index}`, version: "", value })),
  submit: ({ waiting }) => waiting.length || goOn(),
  mayJudge({ id, value }, verdict) {
    const { verdict: expected, fixed = () => true, why } = LESSONS[id];
    const right = verdict === expected && fixed(value);
    correction = right ? null : { id, why };
    if (!right) coach(`Not quite. ${why}`, true);
    return right;
  },
  afterDrawing(editor) {
    kind.afterDrawing(editor);
    if (correction?.id === editor.currentId) return;
    coach(editor.waiting.length ? LESSONS[editor.currentId].lesson : "Well done. You can also drag a box to fix it. Press Continue.");
  },
};

function praise({ subject_box, object_box }) {
  const onBook = [subject_box, object_box].some((box) => overlap(box, BOXES.book) > 0.4);
  if (sameBox(subject_box, object_box)) return "Well done: a description needs only one box. Press Continue.";
  return onBook
    ? "Well done. To describe one thing, as in “mug is red”, one box is enough. Try it, or press Continue."
    : "That is how it works. Do draw each box closely around its thing. Try another, or press Continue.";
}

const expansion = {
  items: [],
  known: [statement("mug", "on", "table")],
  submit: goOn,
  afterDrawing(editor) {
    kind.afterDrawing(editor);
    const last = editor.listed.at(-1);
    coach(last ? praise(last.value) : (EXPANSION_STEPS[firstMissing(editor.value)] ?? "Press Enter."));
  },
};

const { items, ...practice } = settings.kind === "verify" ? verification : expansion;
new Editor(new Store({ state: { items } }), { ...settings, ...kind, ...practice }).start();
