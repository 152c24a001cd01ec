// A map shows part of the server's square of 1000 by 1000, with handles that the pointer or
// the arrow keys move.
import { h } from "./dom.js";

const SIZE = 1000;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// ahead is where the keys have sent a handle, for presses that come before the next frame.
let ahead = null;

export class FlatMap {
  // The map is width by height pixels about the square's centre, at scale pixels to a unit.
  constructor(session, width, height, scale) {
    Object.assign(this, { session, width, height, scale });
    if (!session.busy) ahead = null;
  }

  x = (X) => this.width / 2 + (X - SIZE / 2) * this.scale;
  y = (Y) => this.height / 2 + (Y - SIZE / 2) * this.scale;
  rect = (r) => ({ x: this.x(r.X), y: this.y(r.Y), width: r.Width * this.scale, height: r.Height * this.scale });

  // draw returns the map. A tap on it calls onTap with the place.
  draw(label, shapes, handles, onTap) {
    const { width, height } = this;
    return h(".map", { style: `width:${width}px;height:${height}px` },
      h("svg", { width, height, role: "img", "aria-label": label, onclick: (e) => onTap(this.#under(e)) }, shapes),
      handles);
  }

  // handle returns a button at a place. Moving it sends the action that moveTo makes of its new place.
  handle(selector, key, at, moveTo, attributes, ...children) {
    const move = (to) => this.session.slide(key, moveTo(to));
    return h(`button.handle.${selector}`, {
      ...attributes, key,
      style: `translate:${this.x(at.X)}px ${this.y(at.Y)}px`,
      onpointerdown: (e) => e.currentTarget.setPointerCapture(e.pointerId),
      onpointermove: (e) => e.currentTarget.hasPointerCapture(e.pointerId) && move(this.#under(e)),
      onkeydown: (e) => {
        if (!ARROWS[e.key]) return attributes.onkeydown?.(e);
        e.preventDefault();
        const [dx, dy] = ARROWS[e.key].map((d) => d * (e.shiftKey ? 50 : 15));
        const from = ahead?.key === key ? ahead.to : at;
        ahead = { key, to: this.#inView(from.X + dx, from.Y + dy) };
        move(ahead.to);
      },
    }, children);
  }

  #under(event) {
    const box = event.currentTarget.closest(".map").getBoundingClientRect();
    return this.#inView(
      SIZE / 2 + (event.clientX - box.x - this.width / 2) / this.scale,
      SIZE / 2 + (event.clientY - box.y - this.height / 2) / this.scale);
  }

  #inView(X, Y) {
    const clamp = (v, pixels) => {
      const reach = Math.min((pixels / 2 - 8) / this.scale, SIZE / 2);
      return Math.round(SIZE / 2 + Math.max(-reach, Math.min(reach, v - SIZE / 2)));
    };
    return { X: clamp(X, this.width), Y: clamp(Y, this.height) };
  }
}
