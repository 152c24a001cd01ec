// What moves: cars, the ride's route and pins, and rain.

import { begin, color, font, pill, stroke, trace } from "./paint.js";

const JUMP = 1500; // metres; a car that is reported farther away than this did not drive there
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** A Car glides to each reported position, taking as long as the report took to come. */
class Car {
  angle = 0;
  turn = 0; // radians that it has yet to turn

  constructor(at) {
    this.at = this.from = this.to = at;
    this.since = performance.now();
    this.span = 1;
  }

  /** Reports whether the car has yet to be drawn where it stops. */
  get moving() { return distance(this.at, this.to) > 0.01 || Math.abs(this.turn) > 0.01; }

  report(to) {
    if (distance(to, this.to) < 0.5) return;
    const now = performance.now();
    this.from = distance(to, this.at) > JUMP ? to : this.at;
    this.heading = Math.atan2(to[1] - this.at[1], to[0] - this.at[0]);
    if (this.span === 1) this.angle = this.heading;
    Object.assign(this, { to, span: Math.min((now - this.since) * 1.15 + 2, 2500), since: now });
  }

  advance(now) {
    const part = Math.min(Math.max((now - this.since) / this.span, 0), 1);
    this.at = this.from.map((n, i) => n + (this.to[i] - n) * part);
    const turn = (this.heading ?? 0) - this.angle;
    this.turn = Math.atan2(Math.sin(turn), Math.cos(turn));
    this.angle += this.turn * 0.25;
  }

  draw(c, view, paint, size) {
    if (!view.sees([...this.at, ...this.at])) return;
    c.save();
    c.translate(...view.screen(this.at));
    c.rotate(this.angle);
    c.scale(size, size);
    if (paint !== "mine") c.translate(0, -3); // so that cars pass each other
    c.beginPath();
    c.roundRect(-8, -4, 16, 8, [2.5, 3.5, 3.5, 2.5]);
    c.strokeStyle = color(paint === "mine" ? "dropoff" : "halo");
    c.lineWidth = 1.8;
    c.stroke();
    c.fillStyle = color(paint);
    c.fill();
    c.fillStyle = color(paint === "mine" ? "dropoff" : "glass");
    c.fillRect(1.5, -2.8, 2.6, 5.6);
    c.fillRect(-5.6, -2.6, 1.6, 5.2);
    c.restore();
  }
}

/** Live draws the top canvas, on every frame in which something has moved or changed. */
export class Live {
  cars = new Map();
  ride = {};
  rain = false;
  stale = true;

  constructor(view) { this.view = view; }

  /** Takes the cars in view. Only simulated cars have a key; a real one is taken for the nearest of the last report. */
  setCars(reports) {
    const before = this.cars;
    this.cars = new Map();
    for (const { lat, lng, key, busy } of reports) {
      const at = this.view.world(lat, lng);
      const id = key ?? nearest(before, at, 80) ?? Symbol();
      const car = before.get(id) ?? new Car(at);
      before.delete(id);
      car.report(at);
      this.cars.set(id, Object.assign(car, { busy }));
    }
    this.stale ||= before.size + this.cars.size > 0;
  }

  /** Takes what to show of a ride: pickup, dropoff, plan (the quoted route), path (what the driver has ahead), driver and searching. */
  setRide(ride) {
    Object.assign(this, { ride, stale: true });
    const at = ride.driver && this.view.world(ride.driver.lat, ride.driver.lng);
    this.mine = at && (this.mine ?? new Car(at));
    this.mine?.report(at);
    // The rider's car is among the simulated ones too, and must not be drawn twice.
    this.twin = at && (nearest([...this.cars].filter(([, car]) => car.busy), at, 60) ?? this.twin);
  }

  draw(canvas, now) {
    const { view, ride, mine } = this;
    const animated = (this.rain || ride.searching) && !calm.matches;
    if (!this.stale && !animated && this.version === view.version && ![mine, ...this.cars.values()].some((car) => car?.moving)) return;
    Object.assign(this, { stale: animated, version: view.version });
    const c = begin(canvas, view);
    const pixel = (lat, lng) => view.screen(view.world(lat, lng));
    const size = Math.min(Math.max(1.5 * Math.sqrt(view.scale), 0.5), 1.5);
    mine?.advance(now);

    for (const [points, faint] of [[ride.plan, Boolean(ride.path)], [ride.path, false]]) {
      if (!points) continue;
      const line = points.map((point) => pixel(...point));
      const path = trace(mine && points === ride.path ? [view.screen(mine.at), ...line] : line);
      if (faint) c.setLineDash([0.1, 8]);
      else stroke(c, path, "halo", 9.5);
      stroke(c, path, "route", faint ? 4.5 : 5.5);
      c.setLineDash([]);
    }
    for (const [id, car] of this.cars) {
      car.advance(now);
      if (id !== this.twin) car.draw(c, view, car.busy ? "busy" : "free", size);
    }
    if (this.rain && !calm.matches) drawRain(c, view, now);
    for (const [name, label] of [["dropoff", "Dropoff"], ["pickup", "Pickup"]]) {
      if (!ride[name]) continue;
      const at = pixel(ride[name].lat, ride[name].lng);
      const phase = calm.matches ? 0.4 : (now % 1600) / 1600;
      if (name === "pickup" && ride.searching) disc(c, at, 10 + 70 * phase, name, 0.35 * (1 - phase));
      disc(c, at, 10, "halo");
      disc(c, at, 7.5, name);
      disc(c, at, 3, "halo");
      c.font = font(12, 700);
      pill(c, label, at[0], at[1] - 24, name);
    }
    if (mine) disc(c, view.screen(mine.at), 24, "mine", 0.35);
    mine?.draw(c, view, "mine", Math.max(size * 1.3, 1.6));
  }
}

/** Returns the id of the car whose last report is nearest to a point, if that is within some metres. */
function nearest(cars, at, meters) {
  let best;
  for (const [id, car] of cars) {
    if (distance(car.to, at) < meters) [best, meters] = [id, distance(car.to, at)];
  }
  return best;
}

function disc(c, [x, y], radius, paint, alpha = 1) {
  c.beginPath();
  c.arc(x, y, radius, 0, 2 * Math.PI);
  c.fillStyle = color(paint);
  c.globalAlpha = alpha;
  c.fill();
  c.globalAlpha = 1;
}

const drops = Array.from({ length: 110 }, () => [Math.random(), Math.random(), 0.7 + Math.random() * 0.6]);

function drawRain(c, { width, height }, now) {
  c.globalAlpha = 0.25;
  for (const [across, down, pace] of drops) {
    const y = ((down + now * pace / 1500) % 1) * height;
    const x = across * (width + height / 4) - y / 4;
    stroke(c, trace([[x, y], [x - 3.5 * pace, y + 14 * pace]]), "water-label", 1);
  }
  c.globalAlpha = 1;
}
