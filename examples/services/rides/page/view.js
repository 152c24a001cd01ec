// The camera over the map, and the gestures that move it.

export const METERS_PER_DEGREE = 111195;
const MAX_SCALE = 6; // pixels for a metre
const CLICK_SLOP = 6; // pixels that a pointer may move and still click

const clamp = (n, low, high) => Math.min(Math.max(n, low), high);

/** A View shows the world, a plane in metres east and south of the map's centre, in an element. */
export class View {
  x = 0;
  y = 0;
  scale = 1;
  /** Goes up whenever what is in view changes. */
  version = 0;

  constructor(element, { center, bounds }) {
    this.center = center;
    this.east = METERS_PER_DEGREE * Math.cos(center.lat * Math.PI / 180);
    this.limits = this.box(bounds);
    const measure = () => {
      this.width = element.clientWidth;
      this.height = element.clientHeight;
      this.version++;
    };
    measure();
    addEventListener("resize", measure);
    this.home();
  }

  world(lat, lng) { return [(lng - this.center.lng) * this.east, (this.center.lat - lat) * METERS_PER_DEGREE]; }
  box({ south, west, north, east }) { return [...this.world(north, west), ...this.world(south, east)]; }
  screen([x, y]) { return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2]; }
  under(px, py) { return [this.x + (px - this.width / 2) / this.scale, this.y + (py - this.height / 2) / this.scale]; }

  /** Returns the latitude and longitude at a pixel, by default the middle one. */
  place(px = this.width / 2, py = this.height / 2) {
    const [x, y] = this.under(px, py);
    return { lat: this.center.lat - y / METERS_PER_DEGREE, lng: this.center.lng + x / this.east };
  }

  /** Reports whether any of a box of the world is in view. */
  sees([left, top, right, bottom]) {
    const [dx, dy] = [(this.width / 2 + 20) / this.scale, (this.height / 2 + 20) / this.scale];
    return right > this.x - dx && left < this.x + dx && bottom > this.y - dy && top < this.y + dy;
  }

  home() {
    const [left, top, right, bottom] = this.limits;
    this.x = this.y = 0;
    this.scale = clamp(Math.max(this.width / (right - left), this.height / (bottom - top)), 0.3, 2);
    this.version++;
  }

  pan(dx, dy) {
    const [left, top, right, bottom] = this.limits;
    this.x = clamp(this.x - dx / this.scale, left, right);
    this.y = clamp(this.y - dy / this.scale, top, bottom);
    this.version++;
  }

  /** Brings places, each [lat, lng], into a box of the screen, unless they are in it already. */
  reveal(places, [left, top, right, bottom]) {
    const extent = () => {
      const pixels = places.map((place) => this.screen(this.world(...place)));
      return [Math.min, Math.max].flatMap((most) => [0, 1].map((axis) => pixels.map((p) => p[axis]).reduce((a, b) => most(a, b))));
    };
    let [x0, y0, x1, y1] = extent();
    if ((x0 >= left && y0 >= top && x1 <= right && y1 <= bottom) || bottom <= top) return;
    this.zoom(Math.min(1, (right - left) / (x1 - x0), (bottom - top) / (y1 - y0)));
    [x0, y0, x1, y1] = extent();
    this.pan((left + right - x0 - x1) / 2, (top + bottom - y0 - y1) / 2);
  }

  /** Zooms, keeping the place under a pixel where it is. */
  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const [left, top, right, bottom] = this.limits;
    const whole = Math.min(this.width / (right - left), this.height / (bottom - top), 0.3);
    const anchor = this.under(px, py);
    this.scale = clamp(this.scale * factor, whole / 1.5, MAX_SCALE);
    const [ax, ay] = this.screen(anchor);
    this.pan(px - ax, py - ay);
  }
}

/** Moves a view by mouse, wheel, touch and keyboard, and calls pick with each place that is chosen. */
export function steer(element, view, pick) {
  const pointers = new Map();
  let travel = 0;
  const grip = () => {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
  };
  element.onpointerdown = (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    travel = pointers.size > 1 ? Infinity : 0;
  };
  element.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const from = grip();
    pointers.set(event.pointerId, event);
    const to = grip();
    travel += Math.hypot(to.x - from.x, to.y - from.y);
    view.pan(to.x - from.x, to.y - from.y);
    if (from.spread && to.spread) view.zoom(to.spread / from.spread, to.x, to.y);
  };
  element.onpointerup = element.onpointercancel = (event) => pointers.delete(event.pointerId);
  element.onclick = (event) => {
    if (travel < CLICK_SLOP && event.detail < 2) pick(view.place(event.x, event.y)); // a double click picks once
  };
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A pinch on a trackpad comes as small turns of the wheel with ctrlKey set.
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
    view.zoom(Math.exp(-clamp(pixels, -200, 200) / 400), event.x, event.y);
  }, { passive: false });

  const keys = {
    ArrowLeft: () => view.pan(60, 0),
    ArrowRight: () => view.pan(-60, 0),
    ArrowUp: () => view.pan(0, 60),
    ArrowDown: () => view.pan(0, -60),
    "+": () => view.zoom(1.4),
    "=": () => view.zoom(1.4),
    "-": () => view.zoom(1 / 1.4),
    Home: () => view.home(),
    Enter: () => pick(view.place()),
  };
  element.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}
