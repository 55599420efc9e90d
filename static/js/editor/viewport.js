import { clamp } from "./triplets.js";

const MARGIN = 24;
const MAX_ZOOM = 16;

/** Where the photo lies in its frame. Screen points are relative to the frame's corner. */
export class Viewport {
  zoom = 1;

  constructor(frame, photo) {
    Object.assign(this, { frame, photo, centre: [photo.width / 2, photo.height / 2] });
    this.measure();
  }

  measure() {
    const { width, height } = this.frame.getBoundingClientRect();
    this.size = [width, height];
    const fit = Math.min((width - 2 * MARGIN) / this.photo.width, (height - 2 * MARGIN) / this.photo.height);
    this.scale = Math.max(fit, 0.001) * this.zoom;
    this.centre = [this.photo.width, this.photo.height].map((side, axis) => {
      const half = (this.size[axis] / 2 - MARGIN) / this.scale;
      return half >= side / 2 ? side / 2 : clamp(this.centre[axis], half, side - half);
    });
  }

  pointOf(event) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  toPhoto(point) {
    return point.map((position, axis) => (position - this.size[axis] / 2) / this.scale + this.centre[axis]);
  }

  /** Takes a point or a box. */
  toScreen(numbers) {
    return numbers.map((position, index) => (position - this.centre[index % 2]) * this.scale + this.size[index % 2] / 2);
  }

  pan([dx, dy]) {
    this.centre = [this.centre[0] - dx / this.scale, this.centre[1] - dy / this.scale];
    this.measure();
  }

  /** The photo's pixel under the screen point stays there. */
  zoomBy(factor, point = this.size.map((side) => side / 2)) {
    const held = this.toPhoto(point);
    const zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    const scale = (this.scale * zoom) / this.zoom;
    this.centre = held.map((position, axis) => position - (point[axis] - this.size[axis] / 2) / scale);
    this.zoom = zoom;
    this.measure();
  }

  centreOn(box) {
    this.centre = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
    this.measure();
  }

  shows(box) {
    return this.toScreen(box).every((position, index) => position >= 0 && position <= this.size[index % 2]);
  }
}
