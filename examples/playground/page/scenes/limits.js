import { h, times } from "../dom.js";
import { legend, panel } from "../parts.js";
import { number } from "../text.js";

const HEIGHT = 76;

export const onward = { textbook: "examples/textbook/tokenbucket", library: "ratelimit/bucket.go, ratelimit/window_sliding.go" };

export const moves = (view, text) => [
  [text("click"), { Do: "click", N: 1 }],
  [text("burst"), { Do: "click", N: 5 }],
  [text("wait", 0.5), { Do: "wait", N: view.TicksASecond / 2 }],
  [text("wait", 2), { Do: "wait", N: view.TicksASecond * 2 }],
];

export function draw(view, { width, text }) {
  return h(".limits",
    view.Meters.map((m, i) =>
      panel(`meter.${m.Algorithm}.tint${i}`, [text(m.Algorithm), h("small", text(`${m.Algorithm}-means`))],
        h("p.peak", { class: m.Overshoots && "bad" }, text("peak"), " ", h("b", number(m.Peak))),
        chart(view, m.Moments, width - 26, text))),
    legend(["found", text("allowed")], ["missed", text("denied")], ["budget", text("budget")]));
}

function chart({ FirstTick, TicksShown, TicksASecond, Full }, moments, width, text) {
  const gap = (width - 24) / TicksShown;
  const x = (i) => 12 + i * gap;
  const y = (units) => HEIGHT - (units / Full) * (HEIGHT - 6);
  const budget = moments.map((m, i) => `${i ? `H${x(i)}V` : `M${x(0)} `}${y(m.Before)}V${y(m.Remaining)}`).join("");
  const pitch = Math.min(13, (HEIGHT - 4) / Math.max(...moments.map((m) => Math.min(m.Allowed + m.Denied, 16))));
  const now = x(moments.length - 1);
  return h("svg", { width, height: HEIGHT + 16, role: "img", "aria-label": text("left", moments.at(-1).Remaining) },
    h("path.area", { d: `${budget}V${HEIGHT}H${x(0)}Z` }), h("path.level", { d: budget }),
    h("path.axis", { d: `M0 ${HEIGHT}H${width}` }), h("path.now", { d: `M${now} 0V${HEIGHT}` }),
    h("g", times(TicksShown + 1, (i) => (FirstTick + i) % (2 * TicksASecond) === 0 &&
      h("text", { x: x(i), y: HEIGHT + 13 }, text("seconds", (FirstTick + i) / TicksASecond)))),
    h("g", moments.map((m, i) => times(Math.min(m.Allowed + m.Denied, 16), (n) =>
      h("circle.driver.appear", {
        key: `${FirstTick + i},${n}`, class: n < m.Allowed ? "found" : "missed",
        cx: x(i), cy: HEIGHT - 2 - (n + 0.5) * pitch, r: Math.min(5, pitch / 2 - 0.5, gap / 2 - 0.5),
      })))));
}
