import { h, times } from "../dom.js";
import { FlatMap } from "../map.js";
import { figures, legend } from "../parts.js";
import { number, t } from "../text.js";

export const onward = { textbook: "examples/textbook/ninecells", library: "geo/cover.go, geo/search.go" };
export const hint = true;
export const moves = () => [];

export function draw(view, { session, settings, width, text }) {
  const height = Math.min(width, 420);
  const map = new FlatMap(session, width, height, Math.max(height / 660, width / 1000));
  const { Rider, UnitsPerMeter } = view;
  const radius = settings.radius * UnitsPerMeter;
  const moveRider = (to) => ({ Do: "rider", ...to });
  const resize = ({ X, Y }) => {
    const { min, max, step } = document.querySelector("[name=radius]");
    const meters = Math.hypot(X - Rider.X, Y - Rider.Y) / UnitsPerMeter;
    return { Do: "radius", N: Math.max(min, Math.min(max, Math.round(meters / step) * step)) };
  };
  // The circle's handle is on the side that has more room.
  const toward = (v) => v + (v > 505 ? -radius : radius) * Math.SQRT1_2;

  const shapes = [
    h("path.grid", { d: grid(map, map.rect(view.Own)) }),
    h("g", view.Cells.map((cell) => h("rect.cell", { key: cell.Hash, class: cell.Hash === view.Own.Hash && "own", ...map.rect(cell) }))),
    h("g", view.Own.Width * map.scale > 60 && view.Cells.map((cell) =>
      h("text.hash", { key: cell.Hash, x: map.x(cell.X) + 5, y: map.y(cell.Y) + 13 }, cell.Hash))),
    h("circle.reach", { cx: map.x(Rider.X), cy: map.y(Rider.Y), r: radius * map.scale }),
    view.Drivers.map((d) => h("circle.driver", { class: d.Fate, cx: map.x(d.X), cy: map.y(d.Y), r: d.Fate === "skipped" ? 3 : 4.5 })),
    view.Drivers.filter((d) => isNaN(d.Name)).map((d) =>
      h("text.name", { x: map.x(d.X) + (d.Name === "jamal" ? 10 : 0), y: map.y(d.Y) + 19 }, t(`words.${d.Name}`))),
  ];
  const handles = [
    map.handle("rider", "rider", Rider, moveRider, { id: "rider", "aria-label": text("rider") }),
    map.handle("radius", "radius", { X: toward(Rider.X), Y: toward(Rider.Y) }, resize,
      { id: "radius", tabindex: -1, "aria-label": text("controls.radius") }, h("span", text("meters", settings.radius))),
  ];
  return h(".geohash",
    map.draw(text("title"), shapes, handles, (to) => session.act(moveRider(to))),
    h(".under",
      legend(["rider", t("words.trisha")], ["found", text("found")], ["missed", text("missed")], ["measured", text("outside")]),
      figures([text("cells"), view.Cells.length], [text("measured"), view.Measured],
        [text("found"), `${number(view.Found)} / ${number(view.Found + view.Missed)}`, view.Missed ? "bad" : "good"])));
}

// grid carries the lines of one cell across the map.
function grid(map, cell) {
  const lines = (start, gap, length) => times(Math.ceil(length / gap) + 1, (i) => (start % gap) + i * gap);
  return [
    ...lines(cell.x, cell.width, map.width).map((x) => `M${x} 0V${map.height}`),
    ...lines(cell.y, cell.height, map.height).map((y) => `M0 ${y}H${map.width}`),
  ].join("");
}
