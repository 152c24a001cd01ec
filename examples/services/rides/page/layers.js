// The layers that show how the service sees the city.

import { color, font, pill, stroke, trace, write } from "./paint.js";

/** Returns the items whose boxes are in view, each with its place on the screen. */
function placed(view, items) {
  return (items ?? []).filter((item) => view.sees(view.box(item))).map((item) => {
    const box = view.box(item);
    const [[x, y], [right, bottom]] = [view.screen(box), view.screen(box.slice(2))];
    return { ...item, x, y, width: right - x, height: bottom - y };
  });
}

function drawSurge(c, cells) {
  c.fillStyle = color("surge");
  c.strokeStyle = color("surge");
  c.lineWidth = 1;
  for (const { x, y, width, height, surge } of cells) {
    c.globalAlpha = Math.min((surge - 1) * 0.17, 0.24);
    c.fillRect(x, y, width, height);
    c.globalAlpha = 0.14;
    c.strokeRect(x, y, width, height);
  }
  c.globalAlpha = 1;
}

const paintOf = (ratio) => (ratio < 0.45 ? "jammed" : ratio < 0.75 ? "slow" : "flowing");

function drawSpeeds(c, view, roads) {
  for (const { points, kmh, ratio } of roads) {
    const paint = paintOf(ratio);
    // Faster roads are wider, and one that is held up stands out whatever its size.
    const width = paint === "flowing" ? Math.min(kmh / 10, 4.5) : 4.5;
    stroke(c, trace(points), paint, Math.max(0.6, width * Math.sqrt(view.scale)));
  }
}

/** Writes speeds along the roads, a few apart: first where they are held up, and then the fastest. */
function writeSpeeds(c, roads) {
  const span = ({ points }) => Math.hypot(...[0, 1].map((axis) => points[0][axis] - points.at(-1)[axis]));
  const written = [];
  c.font = font(10, 700);
  for (const road of roads.filter((road) => span(road) > 40).sort((a, b) => a.ratio - b.ratio || b.kmh - a.kmh)) {
    const middle = road.points.length >> 1;
    const [from, to] = road.points.slice(middle - 1);
    const [x, y] = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
    if (written.some(([a, b]) => Math.hypot(a - x, b - y) < 130)) continue;
    written.push([x, y]);
    c.save();
    c.translate(x, y);
    c.rotate(Math.atan((to[1] - from[1]) / (to[0] - from[0]))); // along the road, and never upside down
    write(c, `${road.kmh} km/h`, 0, 0, "dropoff");
    c.restore();
  }
}

function drawLeaves(c, leaves) {
  const path = new Path2D();
  for (const { x, y, width, height } of leaves) path.rect(Math.round(x) + 0.5, Math.round(y) + 0.5, Math.round(x + width) - Math.round(x), Math.round(y + height) - Math.round(y));
  stroke(c, path, "leaves", 1);
  c.font = font(10);
  for (const { x, y, width, height, count } of leaves) {
    if (count && height > 30) write(c, count, x + width - 11, y + height - 10, "leaves");
  }
}

function drawCells(c, cells) {
  c.font = font(11);
  for (const { x, y, width, height, hash } of cells) {
    // Each edge is drawn rightwards or downwards, so the dashes of neighbours coincide.
    const [right, bottom] = [x + width, y + height];
    const path = new Path2D();
    for (const edge of [[[x, y], [right, y]], [[x, bottom], [right, bottom]], [[x, y], [x, bottom]], [[right, y], [right, bottom]]]) trace(edge, path);
    c.setLineDash([5, 6]);
    stroke(c, path, "cells", 1.1);
    c.setLineDash([]);
    if (width > 70) write(c, hash, x + 30, y + 13, "cells");
  }
}

/** Draws the layers that data holds, with the names of the ground over their colours and under their figures. */
export function drawLayers(c, ground, data) {
  const { view } = ground;
  const surge = placed(view, data.surge);
  drawSurge(c, surge);
  const roads = (data.speeds ?? []).map((road) => ({ ...road, points: road.points.map((point) => view.screen(view.world(...point))) }));
  drawSpeeds(c, view, roads);
  ground.drawNames(c, !data.speeds);
  writeSpeeds(c, roads);
  drawLeaves(c, placed(view, data.leaves));
  drawCells(c, placed(view, data.cells));
  c.font = font(11, 700);
  for (const cell of surge.filter(({ width }) => width > 70)) {
    const [text, x, y] = [`${cell.surge.toFixed(1)}×`, cell.x + cell.width - 28, cell.y + 18];
    if (cell.surge >= 1.25) pill(c, text, x, y, "surge");
    else write(c, text, x, y, cell.surge >= 1.05 ? "surge" : "label");
  }
}
