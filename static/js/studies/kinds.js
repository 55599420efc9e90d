import { byId } from "../editor/dom.js";

const VERDICT_NAMES = { keep: "keep", irrelevant: "not relevant", wrong: "wrong" };

/** The editor's options for each kind of task, in the tutorial and in earnest. */
export const KINDS = {
  verify: {
    verdicts: Object.keys(VERDICT_NAMES),
    prompt: "Is this true, and does it help to answer the question? You can fix it first.",
    finalPrompt: "All judged. Press Enter to go on, or pick one below to change it.",
    describe: ({ value }) => VERDICT_NAMES[value.verdict],
    afterDrawing({ waiting }) {
      byId("submit").disabled = waiting.length > 0;
      byId("submit-text").textContent = waiting.length ? `${waiting.length} left to judge` : "Continue";
    },
  },
  expand: {
    canAdd: true,
    prompt: "Change any word or box. Press Enter when you are done.",
    afterDrawing({ listed }) {
      byId("submit-text").textContent = listed.length ? "Continue" : "Nothing is missing";
      byId("submit").classList.toggle("btn-primary", listed.length > 0);
      byId("submit").classList.toggle("btn-outline-primary", listed.length === 0);
    },
  },
};
