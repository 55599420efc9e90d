import { html, svg } from "./dom.js";
import { ROLES, clamp } from "./triplets.js";

export const LETTERS = { subject: "A", object: "B" };
const TAG_HEIGHT = 24;

const rectangle = ([x0, y0, x1, y1], attributes) =>
  svg("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...attributes });

/** Draws the photo, its boxes and their tags. */
export class Painter {
  constructor(frame, viewport) {
    this.viewport = viewport;
    this.image = svg("image", { id: "photo", href: viewport.photo.url, preserveAspectRatio: "none" });
    this.marks = svg("g", { class: "marks" });
    this.tags = html("div", { class: "marks", "aria-hidden": "true" });
    frame.prepend(svg("svg", { "aria-hidden": "true" }, this.image, this.marks), this.tags);
  }

  /** `boxes` and `labels` are by role. `concepts` can be picked, and `hovered` is one of them. */
  paint({ boxes, labels, concepts, hovered, handles, selected, spotlight, crosshair }) {
    const { viewport } = this;
    const whole = viewport.toScreen([0, 0, viewport.photo.width, viewport.photo.height]);
    const [x, y] = whole;
    for (const [name, value] of Object.entries({ x, y, width: whole[2] - x, height: whole[3] - y })) {
      this.image.setAttribute(name, value);
    }
    const shown = ROLES.filter((role) => boxes[role]).map((role) => [role, viewport.toScreen(boxes[role])]);
    this.marks.replaceChildren(
      ...(spotlight ? dimming(whole, shown.map(([, box]) => box)) : []),
      ...concepts.map((each) => outline(viewport.toScreen(each.box), `concept ${each === hovered ? "hovered" : ""}`)),
      ...shown.map(([role, box]) => outline(box, `${role} ${role === selected ? "selected" : ""}`, handles)),
      ...(crosshair ? [svg("path", { class: "crosshair", d: crossAt(crosshair, viewport.size) })] : []),
    );
    this.tags.replaceChildren();
    const taken = [];
    for (const concept of concepts) {
      const [x0, y0] = viewport.toScreen(concept.box);
      const attributes = { class: `box-tag concept ${concept === hovered ? "hovered" : ""}`, "data-concept": concept.number };
      const tag = html("span", attributes, html("b", {}, `${concept.number}`), concept === hovered && concept.label);
      let left = x0 + 2;
      while (taken.some(([otherX, otherY]) => Math.abs(otherX - left) < 22 && Math.abs(otherY - y0) < 22)) left += 22;
      taken.push([left, y0]);
      this.#place(tag, left, y0 + 2);
    }
    for (const [role, [x0, y0, , y1]] of shown) {
      const tag = html("span", { class: `box-tag ${role}` }, html("b", {}, LETTERS[role]), labels[role]);
      this.#place(tag, x0 - 2, role === "subject" ? y0 - TAG_HEIGHT - 3 : y1 + 3);
    }
  }

  #place(tag, x, y) {
    const [width, height] = this.viewport.size;
    this.tags.append(tag);
    tag.style.left = `${clamp(x, 0, width - tag.offsetWidth)}px`;
    tag.style.top = `${clamp(y, 0, height - TAG_HEIGHT)}px`;
  }
}

const crossAt = ([x, y], [width, height]) => `M${x} 0V${height}M0 ${y}H${width}`;

function outline(box, classes, handles = false) {
  const corners = handles ? [[0, 1], [2, 1], [0, 3], [2, 3]].map(([x, y]) => [box[x], box[y]]) : [];
  return svg(
    "g",
    { class: `box ${classes}` },
    rectangle(box, { class: "halo" }),
    rectangle(box, { class: "line" }),
    ...corners.map(([x, y]) => rectangle([x - 4.5, y - 4.5, x + 4.5, y + 4.5], { class: "handle" })),
  );
}

function dimming(whole, boxes) {
  const holes = boxes.map((box) => rectangle(box, { fill: "black" }));
  return [
    svg("mask", { id: "spotlight" }, rectangle(whole, { fill: "white" }), ...holes),
    rectangle(whole, { class: "dimming", mask: "url(#spotlight)" }),
  ];
}
