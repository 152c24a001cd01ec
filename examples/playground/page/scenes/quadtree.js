import { h, times } from "../dom.js";
import { FlatMap } from "../map.js";
import { figures, legend, panel } from "../parts.js";
import { number } from "../text.js";

export const onward = { textbook: "examples/textbook/quadtree", library: "quadtree/split.go, quadtree/search.go" };
export const hint = true;

export const moves = (view, text) => [
  [text("one"), { Do: "one" }],
  [text("crowd"), { Do: "crowd" }],
  [text("remove"), { Do: "remove", N: current(view)?.ID ?? 0 }],
  [text("search"), { Do: "rider", X: Math.round(view.Rider?.X ?? 700), Y: Math.round(view.Rider?.Y ?? 440) }],
];

// current returns the car that the Tab key stops at.
const current = (view) => view.Cars?.find((car) => car.ID === view.LastMoved) ?? view.Cars?.at(-1);

export function draw(view, { session, width, text }) {
  const beside = width > 600;
  const side = Math.min(beside ? width - 236 : width, 440);
  const map = new FlatMap(session, side, side, side / 1000);
  const { Rider, Reach } = view;
  const cars = view.Cars ?? [];

  const shapes = [
    h("g", view.Cells.map((cell) =>
      h("rect.leaf.appear", { key: `${cell.X},${cell.Y},${cell.Depth}`, class: cell.Read && "read", ...map.rect(cell) }))),
    h("g", view.Cells.filter((cell) => cell.Width * map.scale > 45).map((cell) =>
      h("text.count", { x: map.x(cell.X) + 6, y: map.y(cell.Y) + 15 }, number(cell.Count)))),
    Rider && h("ellipse.reach", { cx: map.x(Rider.X), cy: map.y(Rider.Y), rx: Reach.X * map.scale, ry: Reach.Y * map.scale }),
  ];
  const handles = [
    cars.map((car, i) => map.handle("car", `car${car.ID}`, car, (to) => ({ Do: "move", N: car.ID, ...to }), {
      id: `car${car.ID}`, class: [car.Hit && "hit", car === current(view) && "current"],
      tabindex: car === current(view) ? 0 : -1, "aria-label": text("car", car.ID + 1),
      onkeydown: (e) => {
        if (!["Enter", "Delete", "Backspace"].includes(e.key)) return;
        e.preventDefault();
        document.querySelector(`#car${cars[(i + 1) % cars.length].ID}`).focus();
        if (e.key !== "Enter") session.act({ Do: "remove", N: car.ID });
      },
    })),
    Rider && map.handle("rider", "rider", Rider, (to) => ({ Do: "rider", ...to }), { id: "rider", "aria-label": text("rider") }),
  ];
  return h(".quadtree", { class: beside && "beside" },
    map.draw(text("title"), shapes, handles, (to) => session.act({ Do: "add", ...to })),
    h(".about",
      panel("path", text("path"), h(".quarters", times(10, (depth) =>
        h("span", { class: view.Path?.[depth] === undefined && "whole" }, times(4, (q) => h("i", { class: view.Path?.[depth] === q && "taken" })))))),
      panel("tree", text("tree"), tree(view.Cells, beside ? width - side - 42 : width - 26, beside ? side - 240 : 130)),
      figures([text("cars"), cars.length], [text("splits"), view.Splits], [text("merges"), view.Merges]),
      legend(["read", text("read")], ["found", text("nearest")])));
}

// tree draws the leaves as the tree that they hang from, with the map's cell at the top.
function tree(cells, width, height) {
  const top = Math.min(cells[0].Depth, 10);
  const levels = Math.max(...cells.map((c) => c.Depth - top), 3);
  const radius = Math.max(1.5, Math.min(7, width / cells.length / 2.2));
  const edges = [], nodes = [];
  let placed = 0;
  const visit = (under, X, Y, size, level) => {
    const node = { y: 9 + (level * (height - 18)) / levels, read: under.some((c) => c.Read) };
    if (under.length <= 1) {
      node.x = 6 + ((placed++ + 0.5) * (width - 12)) / cells.length;
    } else {
      const half = size / 2;
      const quarterOf = (c) => (c.X + c.Width / 2 > X + half) + 2 * (c.Y + c.Height / 2 > Y + half);
      const children = times(4, (q) => visit(under.filter((c) => quarterOf(c) === q), X + (q % 2) * half, Y + (q >> 1) * half, half, level + 1));
      node.x = (children[0].x + children[3].x) / 2;
      for (const c of children) {
        const middle = (node.y + c.y) / 2;
        edges.push(h("path", { class: c.read && "read", d: `M${node.x} ${node.y}C${node.x} ${middle} ${c.x} ${middle} ${c.x} ${c.y}` }));
      }
    }
    nodes.push(h("circle", { class: [node.read && "read", under.length > 1 && "inner"], cx: node.x, cy: node.y, r: radius }));
    return node;
  };
  visit(cells, 0, 0, 1000, 0);
  return h("svg", { width, height, "aria-hidden": true }, edges, nodes);
}
