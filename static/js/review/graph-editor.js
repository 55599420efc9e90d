import { Editor } from "../editor/editor.js";
import { ROLES, boxField, isComplete, sameBox } from "../editor/triplets.js";

const isStatement = ({ value }) => !("text" in value);
const rolesOf = ({ kind }) => (kind === "object" || kind === "attribute" ? ["subject"] : ROLES);
const thingAt = (value, role) => ({ label: value[role], box: value[boxField(role)] });
const fieldsOf = (role, { label, box }) => ({ [role]: label, [boxField(role)]: box });
const sameThing = (a, b) => a.label === b.label && `${a.box}` === `${b.box}`;

/** The value with the fields that its kind has. One that was drawn as a triplet takes its kind from its boxes. */
function shaped(value, formerKind = value.kind) {
  const kind = value.kind ?? (isComplete(value) ? (sameBox(value.subject_box, value.object_box) ? "attribute" : "relation") : null);
  if (kind === "object") return { ...value, relation: "", object: "", object_box: null };
  if (kind === "attribute") return { ...value, kind, relation: value.relation || "is", object_box: value.subject_box };
  return { ...value, kind, ...(formerKind === "attribute" && { object_box: null }) };
}

/** The triplet editor on a causal graph: boxes are optional, and an object is the same in every statement. */
export class GraphEditor extends Editor {
  get listed() {
    return super.listed.filter(isStatement);
  }

  get describing() {
    return this.value.kind ? this.value.kind === "attribute" : super.describing;
  }

  get drawing() {
    const role = super.drawing;
    return rolesOf(this.value).includes(role) ? role : null;
  }

  open(id) {
    const item = this.store.item(id);
    super.open(item && !isStatement(item) ? this.currentId : id);
  }

  swap() {
    if (rolesOf(this.value).length > 1) super.swap();
  }

  write(edited, changes) {
    const before = this.value;
    const others = new Map(this.listed.filter(({ id }) => id !== this.currentId).map(({ id, value }) => [id, value]));
    const things = [...others.values()].flatMap((other) => rolesOf(other).map((role) => thingAt(other, role)));
    const followers = new Map();
    for (const role of rolesOf(edited)) {
      // With both, another object was picked.
      if (role in changes === boxField(role) in changes) continue;
      const [old, now] = [thingAt(before, role), thingAt(edited, role)];
      const namesakes = role in changes ? things.filter((thing) => thing.label === now.label) : [];
      if (namesakes.length && namesakes.every((thing) => sameThing(thing, namesakes[0])) && !(this.composing && now.box)) {
        Object.assign(edited, fieldsOf(role, namesakes[0]));
      } else if (!this.composing) {
        for (const [id, other] of others) {
          for (const end of rolesOf(other).filter((each) => sameThing(thingAt(other, each), old))) {
            followers.set(id, shaped({ ...(followers.get(id) ?? other), ...fieldsOf(end, now) }));
          }
        }
        if (followers.size && role in changes) this.notify(`“${old.label}” is now “${now.label}” throughout this graph.`);
      }
    }
    this.store.set(this.currentId, shaped(edited, before.kind), { others: [...followers] });
  }
}
