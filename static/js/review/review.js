import { byId, html, pageSettings } from "../editor/dom.js";
import { Editor } from "../editor/editor.js";
import { Store } from "../editor/store.js";

const settings = pageSettings();
const store = new Store({ ...settings, holdsUnfinished: true });

function describe({ value, settled, proposal, doubtful, flags }) {
  if (value.verdict) return value.verdict === "keep" ? "accepted" : "rejected";
  if (settled) return "agreed";
  const outcome = proposal === "keep" ? "accept" : "reject";
  return doubtful ? `${flags[0]?.name ?? "disputed"} · ${outcome}?` : `${outcome}?`;
}

function openMending() {
  const { flags = [], value } = store.item(editor.currentId) ?? {};
  const typo = [...flags, ...editor.waiting.flatMap((item) => item.flags ?? [])].find((flag) => flag.mend);
  const [old, meant] = typo?.mend ?? [value?.subject ?? "", ""];
  byId("id_old").value = old;
  byId("id_new").value = meant;
  byId("mending").showModal();
  byId("id_new").focus();
}

function showEvidence({ currentId, waiting }) {
  const { notes = [], flags = [] } = store.item(currentId) ?? {};
  byId("evidence").replaceChildren(
    ...flags.map((flag) => html("li", { class: "flag" }, flag.text, flag.mend && " M mends it everywhere.")),
    ...(notes.length ? [html("li", {}, notes.join(" "))] : []),
  );
  byId("submit-text").textContent = waiting.length ? `Approve (${waiting.length} as proposed)` : "Approve sample";
}

function approve({ waiting }) {
  // Each is sent as the reviewer saw it, so that work which arrived since cannot pass unseen.
  for (const { id, value, proposal } of waiting) store.set(id, { ...value, verdict: proposal });
  store.submit();
}

const editor = new Editor(store, {
  ...settings,
  noun: "triplet",
  verdicts: ["keep", "reject"],
  canAdd: true,
  prompt: "Should this be a SHOULD-KNOW?",
  finalPrompt: "All decided. Approve the sample to go on.",
  conflict: "Someone else changed this sample first. You now see their version.",
  keys: { m: openMending, n: () => byId("skip").click() },
  verdictAfterEdit: () => "keep",
  describe,
  afterDrawing: showEvidence,
  submit: approve,
});
byId("mend").addEventListener("click", openMending);
editor.start();
