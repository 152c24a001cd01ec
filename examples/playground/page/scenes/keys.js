import { h, times } from "../dom.js";
import { figures, legend, panel } from "../parts.js";
import { number } from "../text.js";

const SERVERS = ["A", "B"];

export const onward = { textbook: "examples/textbook/base62, examples/textbook/bundles", library: "base62/digits.go, kgs/generator.go" };

export const moves = (view, text) => [
  ...SERVERS.map((name, N) => [text("issue", name), { Do: "issue", N }, `tint${N}`]),
  ...SERVERS.map((name, N) => [text("crash", name), { Do: "crash", N }, "danger"]),
];

const server = (i) => h("span.badge", { class: `tint${i}` }, SERVERS[i]);

export function draw(view, { text }) {
  return h(".keys",
    panel("base62", text("base62"),
      h(".divisions", view.Divisions.map((d) =>
        h("div", h("span", `${number(d.Number)} ÷ ${number(62)}`), h("span", text("remainder", d.Remainder)), h("code", d.Digit)))),
      h(".answer", h("code", { id: "encoded" }, [...view.Code].map((digit) => h("b", digit))), h("small", text("upwards")))),
    panel("bundles", text("bundles"),
      view.Bundles?.map((b, i) =>
        h(".bundle.appear", { key: view.Drawn - view.Bundles.length + i, class: `tint${b.Server}` }, server(b.Server),
          times(b.Size, (n) => h("i", { class: n < b.Spent ? "spent" : b.Lost ? "lost" : "ready" }, number(b.First + n)))))
        ?? h("p.empty", text("noBundles")),
      legend(["ready", text("ready")], ["spent", text("spent")], ["lost", text("lost")])),
    panel("issued", text("issued"),
      h("table",
        h("tr", ["server", "number", "counted", "permuted"].map((column) => h("th", text(column)))),
        view.Keys?.map((k) =>
          h("tr.appear", { key: k.Serial, class: k.Repeat && "repeat" },
            h("td", server(k.Server)), h("td", number(k.Number)), h("td", h("code", k.Counted)), h("td", h("code", k.Permuted)))))),
    figures([text("issued"), view.Issued], [text("lost"), view.Wasted], [text("repeated"), view.Repeated, view.Repeated ? "bad" : "good"]));
}
