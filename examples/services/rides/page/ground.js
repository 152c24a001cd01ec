// The map itself: water, roads and names.

import { begin, color, font, stroke, trace, write } from "./paint.js";

const TILE = 600; // metres

// From the least to the greatest: the width in metres, the least width in pixels,
// and the scale below which the roads are left out.
const KINDS = [
  { match: /^(service|track|living_street)/, paint: "street", meters: 5, pixels: 0.7, from: 0.12 },
  { match: /^/, paint: "street", meters: 10, pixels: 0.9, from: 0.025 },
  { match: /^tertiary/, paint: "street", meters: 15, pixels: 1.6, from: 0.008 },
  { match: /^secondary/, paint: "avenue", meters: 17, pixels: 2, from: 0 },
  { match: /^(primary|trunk|motorway)/, paint: "avenue", meters: 22, pixels: 2.6, from: 0 },
];
const rankOf = (name) => (KINDS[0].match.test(name) ? 0 : KINDS.findLastIndex((kind) => kind.match.test(name)));
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** Returns the ends of the longest part of a road that is straight enough to carry its name. */
function straightest(points) {
  let [best, start, along] = [[points[0], points[0]], 0, 0];
  for (let i = 1; i < points.length; i++) {
    const step = distance(points[i - 1], points[i]);
    along += step;
    if (distance(points[start], points[i]) < along * 0.995) [start, along] = [i - 1, step];
    if (along > distance(...best)) best = [points[start], points[i]];
  }
  return best;
}

/** Ground keeps one path for each kind of road in each tile, so a frame strokes a few paths, all in view. */
export class Ground {
  tiles = KINDS.map(() => new Map());
  water = new Path2D();
  names = [];

  constructor(view, map) {
    this.view = view;
    const project = (points) => points.map((point) => view.world(...point));
    for (const shore of map.water ?? []) trace(project(shore), this.water).closePath();
    for (const road of map.roads) this.add(project(road.points), rankOf(road.class), road.name);
    this.names.sort((a, b) => b.rank - a.rank || b.meters - a.meters);
    const probe = document.createElement("canvas").getContext("2d");
    this.labels = (map.labels ?? []).map(({ text, lat, lng }) => {
      const at = view.world(lat, lng);
      return { text, at, wet: probe.isPointInPath(this.water, ...at) };
    });
  }

  add(points, rank, name) {
    const key = points[0].map((n) => Math.floor(n / TILE)).join();
    const tile = this.tiles[rank].get(key) ?? { path: new Path2D(), box: [...points[0], ...points[0]], points: 0 };
    this.tiles[rank].set(key, tile);
    trace(points, tile.path);
    tile.points += points.length;
    for (const [x, y] of points) {
      tile.box = [Math.min(tile.box[0], x), Math.min(tile.box[1], y), Math.max(tile.box[2], x), Math.max(tile.box[3], y)];
    }
    if (!name) return;
    const [a, b] = straightest(points).sort((p, q) => p[0] - q[0]);
    this.names.push({ name, rank, meters: distance(a, b), at: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], angle: Math.atan2(b[1] - a[1], b[0] - a[0]) });
  }

  /** Draws water and roads, and returns how many points that took. */
  draw(canvas) {
    const { view } = this;
    const c = begin(canvas, view);
    c.translate(...view.screen([0, 0]));
    c.scale(view.scale, view.scale);
    c.fillStyle = color("water");
    c.fill(this.water);
    stroke(c, this.water, "shore", 1.5 / view.scale);

    const shown = KINDS.map((kind, rank) => ({
      paint: kind.paint,
      width: Math.max(kind.pixels, kind.meters * Math.min(view.scale, 0.6 * Math.sqrt(view.scale))),
      tiles: view.scale < kind.from ? [] : [...this.tiles[rank].values()].filter((tile) => view.sees(tile.box)),
    }));
    for (const { paint, width, tiles } of shown.filter((kind) => kind.width >= 2)) {
      for (const tile of tiles) stroke(c, tile.path, `${paint}-edge`, (width + 1.6) / view.scale);
    }
    for (const { paint, width, tiles } of shown) {
      for (const tile of tiles) stroke(c, tile.path, paint, width / view.scale);
    }
    return shown.flatMap((kind) => kind.tiles).reduce((sum, tile) => sum + tile.points, 0);
  }

  /** Writes the names of places and then, if asked, of roads, leaving out any that would touch an earlier one. */
  drawNames(c, withRoads) {
    const { view } = this;
    const taken = [];
    const put = (text, at, angle, paint) => {
      const [x, y] = view.screen(at);
      const half = c.measureText(text).width / 2;
      const [dx, dy] = [Math.abs(Math.cos(angle)) * half + 14, Math.abs(Math.sin(angle)) * half + 14];
      const near = (t) => Math.abs(t.x - x) < t.dx + dx && Math.abs(t.y - y) < t.dy + dy;
      if (taken.some((t) => near(t) || (t.text === text && Math.hypot(t.x - x, t.y - y) < 400))) return;
      taken.push({ text, x, y, dx, dy });
      c.save();
      c.translate(x, y);
      c.rotate(angle);
      write(c, text, 0, 0, paint);
      c.restore();
    };
    for (const { text, at, wet } of this.labels) {
      c.font = wet ? font(12, "italic 500") : font(14, 700);
      if (view.sees([...at, ...at])) put(text, at, 0, wet ? "water-label" : "label");
    }
    c.font = font(10, 400);
    for (const { name, rank, meters, at, angle } of withRoads ? this.names : []) {
      const fits = meters * view.scale > name.length * (rank > 2 ? 3 : 6) && (rank > 1 || view.scale > 0.55);
      if (fits && view.sees([...at, ...at])) put(name, at, angle, "label");
    }
  }
}
