import { Combobox } from "./combobox.js";
import { bindControls } from "./controls.js";
import { byId } from "./dom.js";
import { labelSource } from "./labels.js";
import { drawPanel, sceneOf } from "./panel.js";
import { Stage } from "./stage.js";
import { newItemId } from "./store.js";
import { BLANK, ROLES, boxField, conceptsIn, firstMissing, isBlank, isComplete, sameBox, swapped } from "./triplets.js";

const NOTICE_MS = 9000;
const DEFAULTS = {
  noun: "statement",
  verdicts: [],
  canAdd: false,
  keys: {},
  conflict: "This was changed in another tab. You now see the latest.",
  describe: () => "",
  /** The verdict of a triplet that has just been changed or added. */
  verdictAfterEdit: (verdict) => (verdict === "keep" ? verdict : null),
  mayJudge: () => true,
  hint: () => null,
  afterDrawing() {},
};

/** One triplet at a time: judging and fixing an existing one, or composing a new one. */
export class Editor {
  currentId = null;
  composing = false;
  /** The role whose box the arrow keys move. */
  selected = null;
  #redrawing = null;
  #noticeTimer;

  /** `options` are the page's settings, a `submit` function, prompts, and any of DEFAULTS. */
  constructor(store, options) {
    Object.assign(this, { store, options: { ...DEFAULTS, ...options } });
    this.stage = new Stage(byId("stage"), options.photo, {
      press: () => this.stage.focus(),
      draw: (role, box) => this.#place({ [boxField(role)]: box }),
      adjust: (role, box) => this.#adjust(role, box),
      pick: (role, concept) => this.pick(role, concept),
    });
    const labels = labelSource(options.suggestUrl);
    const combobox = (field) =>
      new Combobox(byId(field), {
        suggest: (text) => this.#suggestions(labels, field, text),
        commit: (option, byKey) => this.#name(field, option, byKey),
        leave: () => this.stage.focus(),
        opensOnFocus: field === "relation",
      });
    this.fields = { subject: combobox("subject"), relation: combobox("relation"), object: combobox("object") };
    store.addEventListener("change", () => this.draw());
    store.addEventListener("conflict", () => this.notify(this.options.conflict));
    store.addEventListener("refused", (event) => this.notify(event.detail));
    store.addEventListener("done", () => location.assign(options.nextUrl));
    addEventListener("pagehide", () => this.#flushFields());
    bindControls(this);
  }

  start() {
    const unfinished = this.store.items.find((item) => !isComplete(item.value) && !isBlank(item.value));
    this.open(unfinished?.id ?? this.#fallbackId());
    byId("editor").dataset.ready = "";
  }

  get value() {
    return this.store.item(this.currentId)?.value ?? BLANK;
  }

  get listed() {
    return this.store.items.filter((item) => isComplete(item.value) && !(this.composing && item.id === this.currentId));
  }

  /** The items that still need a verdict. */
  get waiting() {
    return this.options.verdicts.length ? this.listed.filter((item) => !item.value.verdict && !item.settled) : [];
  }

  get concepts() {
    const standing = this.listed.filter(({ value }) => !value.verdict || value.verdict === "keep");
    return conceptsIn([...this.options.known, ...standing.map((item) => item.value)]);
  }

  /** The role whose box the next drag draws. */
  get drawing() {
    if (this.#redrawing || this.selected || !this.composing) return this.#redrawing;
    return ROLES.find((role) => !this.value[boxField(role)]) ?? null;
  }

  /** Whether the second label describes the first thing, rather than naming another. */
  get describing() {
    return this.options.attributeRelations.includes(this.value.relation);
  }

  draw() {
    if (!this.composing && !isComplete(this.store.item(this.currentId)?.value)) this.#show(this.#fallbackId());
    const { value, drawing, selected } = this;
    const concepts = this.composing ? this.concepts : [];
    this.stage.show({ ...sceneOf(value), drawing, selected, concepts, oneBox: this.#isAttribute() });
    drawPanel(this);
    this.options.afterDrawing(this);
  }

  notify(text) {
    const notice = byId("notice");
    notice.textContent = text;
    clearTimeout(this.#noticeTimer);
    this.#noticeTimer = setTimeout(() => (notice.textContent = ""), NOTICE_MS);
  }

  open(id) {
    this.#flushFields();
    this.#show(id);
    this.draw();
    this.#focusNext();
  }

  step(direction) {
    const { listed } = this;
    const index = listed.findIndex((item) => item.id === this.currentId);
    const next = index < 0 ? listed.at(direction < 0 ? -1 : 0) : listed[index + direction];
    if (next) this.open(next.id);
  }

  compose() {
    if (this.options.canAdd && !this.composing) this.open(this.#unfinishedId());
  }

  judge(verdict) {
    this.#flushFields();
    if (this.composing || !this.options.mayJudge(this.store.item(this.currentId), verdict)) return;
    const index = this.listed.findIndex((item) => item.id === this.currentId);
    this.store.set(this.currentId, { ...this.value, verdict });
    const next = this.#nextWaiting(index);
    this.open(next?.id ?? this.currentId);
    if (!next) byId("submit").focus({ preventScroll: true });
  }

  pressNumber(number) {
    const [concept, verdict] = [this.concepts[number - 1], this.options.verdicts[number - 1]];
    if (this.composing && this.drawing) return concept && this.pick(this.drawing, concept);
    return verdict && this.judge(verdict);
  }

  pick(role, { label, box }) {
    this.#place({ [role]: label, [boxField(role)]: box });
  }

  swap() {
    if (!isBlank(this.value)) this.#place(swapped(this.value));
  }

  /** Say what the current item is, which in a causal graph decides the fields that it needs. */
  setKind(kind) {
    this.#flushFields();
    this.#place({ kind });
  }

  shareBox() {
    this.#place({ object_box: this.value.subject_box });
  }

  /** The next drag redraws this box, and the arrow keys move it. A keyboard gets a box to start from. */
  selectBox(role, { byKey }) {
    const [field, again] = [boxField(role), this.selected === role];
    if (byKey && !this.value[field]) this.edit({ [field]: this.stage.middleBox() });
    this.selected = !again && this.value[field] ? role : null;
    this.#redrawing = again ? null : role;
    this.draw();
    this.stage.focus();
  }

  selectNextBox() {
    const missing = this.selected ? null : this.drawing;
    if (this.selected === "object") this.confirm();
    else this.selectBox(missing ?? (this.selected ? "object" : "subject"), { byKey: true });
  }

  /** Enter on the photo. */
  confirm() {
    if (this.selected) this.#place({});
    else if (this.composing) this.#focusNext();
    else if (!this.options.verdicts.length) this.compose();
  }

  escape() {
    if (this.selected || this.#redrawing) this.#place({});
    else if (this.composing) this.discard();
    else if (!this.options.verdicts.length) this.compose();
  }

  discard() {
    if (this.store.item(this.currentId)) this.store.set(this.currentId, null);
    this.open(this.#fallbackId());
  }

  remove() {
    if (!this.options.verdicts.length) this.discard();
  }

  undo() {
    this.stage.focus();
    const id = this.store.undo();
    if (id) this.open(this.store.item(id) ? id : this.#fallbackId());
  }

  submit() {
    this.#flushFields();
    if (this.selected) this.#place({});
    const unfinished = this.store.items.find((item) => !isComplete(item.value) && !isBlank(item.value));
    if (unfinished) {
      this.open(unfinished.id);
      this.notify(`Finish this ${this.options.noun} first, or clear it.`);
    } else if (!this.store.submitting) this.options.submit(this);
  }

  edit(changes) {
    const { value } = this;
    if (Object.entries(changes).every(([field, content]) => `${content}` === `${value[field]}`)) return;
    const edited = { ...value, ...changes, verdict: this.options.verdictAfterEdit(value.verdict) };
    if (firstMissing(edited) === "object_box" && this.options.attributeRelations.includes(edited.relation)) {
      edited.object_box = edited.subject_box;
    }
    this.write(edited, changes);
  }

  write(value) {
    this.store.set(this.currentId, value);
  }

  #show(id) {
    this.currentId = id;
    this.composing = !isComplete(this.store.item(id)?.value);
    this.selected = this.#redrawing = null;
  }

  #unfinishedId() {
    return this.store.items.find((item) => !isComplete(item.value))?.id ?? newItemId();
  }

  /** Doubtful ones first, and otherwise onwards from this position. */
  #nextWaiting(position) {
    const { listed } = this;
    const ids = new Set(this.waiting.map((item) => item.id));
    const waiting = [...listed.slice(position), ...listed].filter((item) => ids.has(item.id));
    return waiting.find((item) => item.doubtful) ?? waiting[0];
  }

  #fallbackId() {
    const judged = this.options.verdicts.length ? (this.#nextWaiting(0) ?? this.listed[0]) : null;
    return judged?.id ?? this.#unfinishedId();
  }

  #isAttribute() {
    return this.describing && sameBox(this.value.subject_box, this.value.object_box);
  }

  #adjust(role, box) {
    this.edit(this.#isAttribute() ? { subject_box: box, object_box: box } : { [boxField(role)]: box });
  }

  #name(field, { label, concept }, byKey) {
    this.edit({ [field]: label, ...(concept && { [boxField(field)]: concept.box }) });
    this.#finishIfComplete();
    if (byKey) this.#focusNext();
  }

  #place(changes) {
    this.edit(changes);
    this.selected = this.#redrawing = null;
    this.#finishIfComplete();
    this.draw();
    this.#focusNext();
  }

  #finishIfComplete() {
    if (!this.composing || !isComplete(this.value)) return;
    this.#show(this.options.verdicts.length ? this.currentId : newItemId());
    this.draw();
  }

  #focusNext() {
    const field = this.composing && this.fields[firstMissing(this.value)];
    if (field) field.input.focus({ preventScroll: true });
    else this.stage.focus();
  }

  #flushFields() {
    if (this.currentId) Object.values(this.fields).forEach((field) => field.flush());
  }

  async #suggestions(labels, field, text) {
    if (field === "relation") {
      const here = [...this.options.known, ...this.listed.map((item) => item.value)].map((value) => value.relation);
      return (await labels("relation", text, [...new Set(here)])).map((label) => ({ label }));
    }
    const { concepts, value } = this;
    const describes = field === "object" && this.describing;
    const found = await labels("concept", text, describes ? [] : [...new Set(concepts.map((concept) => concept.label))]);
    const reusable = value[boxField(field)] || describes ? [] : concepts;
    return found.flatMap((label) => {
      const boxed = reusable.filter((concept) => concept.label === label);
      return boxed.length ? boxed.map((concept) => ({ label, concept })) : [{ label }];
    });
  }
}
