import { h } from "../dom.js";
import { panel } from "../parts.js";
import { t } from "../text.js";

// Where the diagram puts each state. The arrows come from tripfsm's table.
const PLACES = {
  NONE: [128, 12], MATCHING: [128, 76], ACCEPTED: [128, 156], ARRIVED: [128, 236], ON_TRIP: [128, 316], COMPLETED: [128, 390],
  NO_DRIVER: [280, 20], CANCELLED: [280, 196],
};
const BENDS = { "ACCEPTED MATCHING": -95, "ARRIVED MATCHING": -170, "MATCHING CANCELLED": -45, "ON_TRIP CANCELLED": 45 };
const BOX = [46, 15]; // half the width and height of a state

export const onward = { library: "tripfsm/table.go, tripfsm/machine.go, tripfsm/resend.go" };

export const moves = () =>
  ["request", "offer", "accept", "arrive", "start", "complete", "withdraw", "cancel", "give_up", "resend"].map((Do) => [t(`words.${Do}`), { Do }]);

export function draw(view, { text }) {
  const waiting = (action) => view.Waiting?.includes(action) && h("small", text("waiting"));
  return h(".trips",
    panel("diagram", text("diagram"), diagram(view)),
    panel("chart", text("chart"),
      h(".parties",
        h("div", h("b.tint0", text("rider")), waiting("cancel")),
        h("div", h("b.tint2", text("store")), h("small", { id: "version" }, text("version", view.Version))),
        h("div", h("b.tint1", text("driver")), waiting("accept"))),
      h("ol", view.Messages?.map((m) =>
        h("li.appear", { key: m.Serial, class: [`from-${m.Role}`, m.Kind] },
          h("span", text(m.Kind, { Word: m.Action }, m.Version)))))));
}

function diagram({ Table, History, State }) {
  const pair = (step) => `${step.From} ${step.To}`;
  const taken = History ?? [];
  const arrows = [...Map.groupBy([...Table, ...taken], pair)].map(([name, steps]) => {
    const legal = Table.some((step) => pair(step) === name);
    const tone = !legal ? "illegal" : taken.some((step) => pair(step) === name) ? "taken" : "plain";
    // Only an operator aborts, and the scene has none, so that is named only where it is the one way.
    const actions = [...new Set(steps.map((step) => step.Action))].filter((a, i) => a !== "abort" || i === 0);
    const { d, label } = route(steps[0], legal ? BENDS[name] ?? 0 : 46);
    return h("g", { key: name, class: tone },
      h("path", { d, "marker-end": `url(#${tone})` }),
      actions.map((a, i) => h("text", { x: label[0], y: label[1] + 4 + (i - (actions.length - 1) / 2) * 12 }, t(`words.${a}`))));
  });
  return h("svg", { viewBox: "0 0 330 410", role: "img", "aria-label": State },
    h("defs", ["plain", "taken", "illegal"].map((id) =>
      h("marker", { id, viewBox: "0 0 10 10", refX: 8, refY: 5, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
        h("path", { d: "M0 1 9 5 0 9z" })))),
    h("g.arrows", arrows),
    Object.entries(PLACES).map(([name, [x, y]]) =>
      h("g.state", { "aria-current": name === State ? "true" : null }, name === "NONE"
        ? h("circle", { cx: x, cy: y, r: 8 })
        : [h("rect", { x: x - BOX[0], y: y - BOX[1], width: 2 * BOX[0], height: 2 * BOX[1], rx: 9 }), h("text", { x, y: y + 4 }, name)])));
}

// route returns the curve from one state to another, and the place for its label.
function route({ From, To }, bend) {
  const [from, to] = [PLACES[From], PLACES[To]];
  if (From === To) {
    const [x, y] = [from[0] - BOX[0], from[1] - BOX[1]];
    return { d: `M${x + 20} ${y}c0-38-56-14-22 6`, label: [x - 42, y - 26] };
  }
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const share = bend / Math.hypot(dx, dy);
  const control = [from[0] + dx / 2 - dy * share, from[1] + dy / 2 + dx * share];
  const edge = ([x, y], [width, height]) => {
    const reach = Math.min((width + 2) / Math.abs(control[0] - x), (height + 2) / Math.abs(control[1] - y));
    return [x + (control[0] - x) * reach, y + (control[1] - y) * reach];
  };
  const [start, end] = [edge(from, From === "NONE" ? [8, 8] : BOX), edge(to, BOX)];
  return { d: `M${start}Q${control} ${end}`, label: [0, 1].map((i) => (start[i] + 2 * control[i] + end[i]) / 4 - (i && !dx && !bend ? 4 : 0)) };
}
