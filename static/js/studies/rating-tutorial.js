import { pageSettings } from "../editor/dom.js";
import { Store } from "../editor/store.js";
import { coach } from "./coach.js";
import { Rater } from "./rater.js";

const LESSONS = {
  "objects-correctness": {
    agrees: true,
    lesson: "The diagram explains the answer, and you rate it. Start with its objects: are all four in the picture? Click your rating, or press 1 to 5.",
    why: "The mug, the table, the book and the clock are all there, so agree.",
  },
  "objects-relevance": {
    agrees: false,
    lesson: "Good. Now, does every one of them help to tell whether someone has been using the table?",
    why: "The clock is there, but it says nothing about the table. One is enough to disagree.",
  },
  "attributes-correctness": {
    agrees: false,
    lesson: "Right. An attribute describes an object. Is this one true of the picture?",
    why: "The mug is red, not blue, so disagree.",
  },
  "relations-sufficiency": {
    agrees: true,
    lesson: "A relation links two objects. Are these two enough for the answer?",
    why: "With the mug and the book on the table, nothing that matters is left out, so agree.",
  },
  "relations-assumption": {
    agrees: true,
    lesson: "Last, read the assumption in the yellow box. Does it take you from these relations to the answer?",
    why: "It is sensible, and it leads straight to “Yes”, so agree.",
  },
};

const { nextUrl } = pageSettings();
let corrected = null;

function mayRate(id, score) {
  const right = LESSONS[id].agrees ? score > 3 : score < 3;
  corrected = right ? null : id;
  if (!right) coach(`Not quite. ${LESSONS[id].why}`, true);
  return right;
}

function afterDrawing({ current, waiting }) {
  if (corrected === current.dataset.statement) return;
  coach(waiting.length ? LESSONS[current.dataset.statement].lesson : "Well done. In the study we want your own opinion. Press Continue.");
}

const items = Object.keys(LESSONS).map((id) => ({ id, version: "", value: { score: null } }));
new Rater(new Store({ state: { items } }), { submit: () => location.assign(nextUrl), mayRate, afterDrawing }).start();
