// A box is [x0, y0, x1, y1] in pixels of the photo. A role is "subject" or "object".

export const ROLES = ["subject", "object"];
export const BLANK = { subject: "", subject_box: null, relation: "", object: "", object_box: null, verdict: null };
const LABELS = ["subject", "relation", "object"];
const FILLING_ORDER = ["subject_box", "subject", "relation", "object", "object_box"];
/** A part of a causal graph has a `kind`, and needs no box. */
const NEEDED = { object: ["subject"], attribute: LABELS, relation: LABELS, assumption: [], rung: [] };
const SMALLEST_SIDE = 2;

export const boxField = (role) => `${role}_box`;
export const firstMissing = (value) => (NEEDED[value.kind] ?? FILLING_ORDER).find((field) => !value[field]);
export const isComplete = (value) => Boolean(value) && !firstMissing(value);
export const isBlank = (value) => FILLING_ORDER.every((field) => !value[field]);
export const sentence = (value) => `${value.subject} ${value.relation} ${value.object}`;
export const cleanLabel = (text) => text.toLowerCase().split(/\s+/).filter(Boolean).join(" ");
export const sameBox = (a, b) => Boolean(a && b) && a.every((corner, index) => corner === b[index]);
export const area = (box) => (box[2] - box[0]) * (box[3] - box[1]);
export const contains = (box, [x, y]) => x >= box[0] && x <= box[2] && y >= box[1] && y <= box[3];
export const clamp = (number, least, most) => Math.min(Math.max(number, least), most);

export function swapped(value) {
  return { subject: value.object, subject_box: value.object_box, object: value.subject, object_box: value.subject_box };
}

export function overlap(a, b) {
  const width = Math.min(a[2], b[2]) - Math.max(a[0], b[0]);
  const height = Math.min(a[3], b[3]) - Math.max(a[1], b[1]);
  const shared = Math.max(width, 0) * Math.max(height, 0);
  return shared / (area(a) + area(b) - shared);
}

/** The box with these two corners, in any order, cut to the photo. Null if nothing much is left. */
export function boxBetween([xa, ya], [xb, yb], { width, height }) {
  const xs = [xa, xb].map((x) => clamp(Math.round(x), 0, width));
  const ys = [ya, yb].map((y) => clamp(Math.round(y), 0, height));
  const box = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return box[2] - box[0] >= SMALLEST_SIDE && box[3] - box[1] >= SMALLEST_SIDE ? box : null;
}

/** `edges` lists the indexes of the sides that move. With all four, the box keeps its size. */
export function shifted(box, edges, [dx, dy], photo) {
  if (edges.length === 4) {
    dx = clamp(dx, -box[0], photo.width - box[2]);
    dy = clamp(dy, -box[1], photo.height - box[3]);
  }
  const [x0, y0, x1, y1] = box.map((corner, edge) => corner + (edges.includes(edge) ? [dx, dy][edge % 2] : 0));
  return boxBetween([x0, y0], [x1, y1], photo) ?? box;
}

/** The distinct things that these triplets box. An attribute's value ("white") is not one. */
export function conceptsIn(values) {
  const concepts = [];
  for (const value of values) {
    for (const role of sameBox(value.subject_box, value.object_box) ? ["subject"] : ROLES) {
      const [label, box] = [value[role], value[boxField(role)]];
      if (box && !concepts.some((seen) => seen.label === label && overlap(seen.box, box) > 0.85)) concepts.push({ label, box });
    }
  }
  return concepts.map((concept, index) => ({ ...concept, number: index + 1 }));
}
