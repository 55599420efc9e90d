import { Painter } from "./painting.js";
import { ROLES, area, boxBetween, contains, shifted } from "./triplets.js";
import { Viewport } from "./viewport.js";

const ALL_EDGES = [0, 1, 2, 3];
const CLICK_SLOP = 5;
const REACH = { mouse: 9, pen: 12, touch: 22 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CURSORS = { 0: "ew", 2: "ew", 1: "ns", 3: "ns", "01": "nwse", 23: "nwse", "03": "nesw", 12: "nesw" };

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
const between = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

/**
 * The photo and what can be done on it. While `scene.drawing` names a role, every drag draws that box and a click
 * picks a concept; otherwise a drag moves or resizes a box, or pans. So drawing inside a box never drags it.
 */
export class Stage {
  scene = { boxes: {}, labels: {}, concepts: [] };
  #pointers = new Map();
  #gesture = null;
  #hover = null;
  #peek = null;

  /** `on` has press(), draw(role, box), adjust(role, box) and pick(role, concept). */
  constructor(frame, photo, on) {
    Object.assign(this, { frame, photo, on, viewport: new Viewport(frame, photo) });
    this.painter = new Painter(frame, this.viewport);
    frame.addEventListener("pointerdown", (event) => this.#press(event));
    frame.addEventListener("pointermove", (event) => this.#move(event));
    frame.addEventListener("pointerup", (event) => this.#release(event));
    frame.addEventListener("pointercancel", (event) => this.#release(event));
    frame.addEventListener("pointerleave", () => this.#hoverAt(null));
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    // Or the browser would take the focus back from the field that a finished box hands it to.
    frame.addEventListener("mousedown", (event) => event.preventDefault());
    frame.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
    new ResizeObserver(() => (this.viewport.measure(), this.#paint())).observe(frame);
  }

  show(scene) {
    this.scene = scene;
    this.#paint();
  }

  /** Show another triplet's boxes for a moment; null ends it. */
  peek(scene) {
    this.#peek = scene;
    this.#paint();
  }

  focus() {
    this.frame.focus({ preventScroll: true });
  }

  zoom(factor) {
    this.viewport.zoomBy(factor);
    const { boxes, selected } = this.scene;
    const box = boxes[selected] ?? boxes.subject;
    if (box && factor > 1) this.viewport.centreOn(box);
    this.#paint();
  }

  /** A box for the keyboard to start from, in the middle of what is in view. */
  middleBox() {
    const [width, height] = this.viewport.size;
    const corner = (share) => this.viewport.toPhoto([width * share, height * share]);
    return boxBetween(corner(0.4), corner(0.6), this.photo) ?? [0, 0, this.photo.width, this.photo.height];
  }

  /** Arrows move the selected box, with Shift resize it, and with Alt go by single pixels. */
  nudge({ key, shiftKey, altKey }) {
    const { boxes, selected } = this.scene;
    if (!ARROWS[key] || !boxes[selected]) return false;
    const step = altKey ? 1 : Math.max(1, Math.round(14 / this.viewport.scale));
    const box = shifted(boxes[selected], shiftKey ? [2, 3] : ALL_EDGES, ARROWS[key].map((n) => n * step), this.photo);
    if (!this.viewport.shows(box)) this.viewport.centreOn(box);
    this.on.adjust(selected, box);
    return true;
  }

  #press(event) {
    if (event.button === 2) return;
    const point = this.viewport.pointOf(event);
    const tagged = event.target.closest("[data-concept]")?.dataset.concept;
    if (event.isPrimary) this.#pointers.clear();
    this.#pointers.set(event.pointerId, point);
    this.frame.setPointerCapture(event.pointerId);
    this.on.press();
    const start = { from: point, origin: this.viewport.toPhoto(point) };
    if (this.#pointers.size > 1) this.#gesture = { type: "pinch" };
    else if (event.button === 1) this.#gesture = { type: "pan", ...start };
    else if (this.scene.drawing) this.#gesture = { type: "draw", role: this.scene.drawing, tagged, ...start };
    else this.#gesture = { type: "pan", ...start, ...this.#grip(point, event.pointerType) };
    this.#paint();
  }

  #move(event) {
    const point = this.viewport.pointOf(event);
    const [gesture, last] = [this.#gesture, this.#pointers.get(event.pointerId)];
    if (!gesture || !last) return this.#hoverAt({ point, tagged: event.target.closest("[data-concept]")?.dataset.concept });
    this.#pointers.set(event.pointerId, point);
    if (gesture.type === "pinch") {
      const [, other] = [...this.#pointers].find(([id]) => id !== event.pointerId) ?? [];
      if (other) this.viewport.zoomBy(distance(point, other) / Math.max(distance(last, other), 1), between(point, other));
      this.viewport.pan(minus(point, last).map((n) => n / this.#pointers.size));
    } else if (gesture.type === "pan") {
      this.viewport.pan(minus(point, last));
    } else if ((gesture.moved ||= distance(point, gesture.from) > CLICK_SLOP)) {
      const here = this.viewport.toPhoto(point);
      gesture.box =
        gesture.type === "draw"
          ? boxBetween(gesture.origin, here, this.photo)
          : shifted(gesture.before, gesture.edges, minus(here, gesture.origin), this.photo);
    }
    return this.#paint();
  }

  #release(event) {
    this.#pointers.delete(event.pointerId);
    const gesture = this.#gesture;
    if (!gesture || this.#pointers.size) return;
    this.#gesture = this.#hover = null;
    if (event.type === "pointerup" && gesture.box) this.on[gesture.type](gesture.role, gesture.box);
    else if (event.type === "pointerup" && gesture.type === "draw" && !gesture.moved) {
      const concept = this.#conceptAt({ point: gesture.from, tagged: gesture.tagged });
      if (concept) this.on.pick(gesture.role, concept);
    }
    this.#paint();
  }

  #wheel(event) {
    const zooming = event.ctrlKey || event.metaKey;
    if (!zooming && this.viewport.zoom === 1) return;
    event.preventDefault();
    if (zooming) this.viewport.zoomBy(Math.exp(-Math.max(-30, Math.min(event.deltaY, 30)) / 100), this.viewport.pointOf(event));
    else this.viewport.pan([-event.deltaX, -event.deltaY]);
    this.#paint();
  }

  /** What a press here takes hold of: an edge before an inside, and the smaller box first, so nested ones are in reach. */
  #grip(point, pointerType) {
    const { boxes } = this.scene;
    const reach = REACH[pointerType] ?? REACH.mouse;
    const grips = ROLES.filter((role) => boxes[role]).flatMap((role) => {
      const box = this.viewport.toScreen(boxes[role]);
      if (!contains(box.map((side, edge) => side + (edge < 2 ? -reach : reach)), point)) return [];
      const edges = ALL_EDGES.filter((edge) => {
        const inwards = (point[edge % 2] - box[edge]) * (edge < 2 ? 1 : -1);
        return inwards < Math.min(reach, (box[(edge % 2) + 2] - box[edge % 2]) / 4);
      });
      return [{ type: "adjust", role, before: boxes[role], edges: edges.length ? edges : ALL_EDGES }];
    });
    const inside = (grip) => grip.edges === ALL_EDGES;
    return grips.sort((a, b) => inside(a) - inside(b) || area(a.before) - area(b.before))[0];
  }

  #conceptAt({ point, tagged }) {
    const under = this.scene.concepts.filter((concept) => contains(concept.box, this.viewport.toPhoto(point)));
    return this.scene.concepts[tagged - 1] ?? under.sort((a, b) => area(a.box) - area(b.box))[0];
  }

  #hoverAt(hover) {
    this.#hover = hover;
    const edges = hover && !this.scene.drawing && this.#grip(hover.point, "mouse")?.edges.join("");
    this.frame.dataset.grip = edges ? (CURSORS[edges] ?? "move") : "";
    if (this.scene.drawing) this.#paint();
  }

  #paint() {
    const { scene } = this;
    const [gesture, drawing] = [this.#gesture, Boolean(scene.drawing)];
    const boxes = { ...scene.boxes };
    if (gesture?.box) {
      for (const role of scene.oneBox && !drawing ? ROLES : [gesture.role]) boxes[role] = gesture.box;
    }
    const hover = drawing && !gesture ? this.#hover : null;
    this.frame.classList.toggle("drawing", drawing);
    this.painter.paint({
      boxes,
      labels: scene.labels,
      selected: scene.selected,
      concepts: drawing && !gesture?.moved ? scene.concepts : [],
      hovered: hover && this.#conceptAt(hover),
      crosshair: hover?.point,
      handles: !drawing,
      spotlight: !drawing && !gesture?.box && Boolean(boxes.subject && boxes.object),
      ...(this.#peek && { ...this.#peek, concepts: [], handles: false, spotlight: true }),
    });
  }
}
