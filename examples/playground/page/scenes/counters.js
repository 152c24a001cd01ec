import { h, times } from "../dom.js";
import { figures, panel } from "../parts.js";
import { number, t } from "../text.js";

const STEPS = [["seal", "merge", "drop"], ["read", "add", "clear"], ["read", "clear", "add"]]; // by the choice of flush

export const onward = { textbook: "examples/textbook/counter", library: "counter/flush.go, counter/memory_sink.go" };

export const moves = (view, text) => [
  [text("views"), { Do: "views", N: 6 }],
  [text("advance"), { Do: "advance" }],
  [text("crash"), { Do: "crash" }, "danger"],
];

const dots = (n) => h(".dots", times(Math.min(n, 24), () => h("i.appear")));

export function draw(view, { settings, text }) {
  const epochs = settings.flush === 0;
  const off = view.Reported - view.Happened;
  const shard = (s, i) =>
    h(".shard", { class: `tint${i}` }, h("h4", text("shard", i + 1)),
      h(".tally", h("small", text("open")), h("b", number(s.Open)), dots(s.Open)),
      epochs && h(".tally.sealed", { class: !s.Sealed && "none" },
        h("small", s.Sealed ? text("epoch", s.Sealed.Seq) : text("sealed")), s.Sealed && [h("b", number(s.Sealed.Count)), dots(s.Sealed.Count)]));
  return h(".counters",
    panel("shards", text("shards"), h("div", view.Shards.map(shard))),
    panel(`flusher.${view.Crashed ? "crashed" : view.Next ? "working" : "idle"}`, text("flusher"),
      h("ol", STEPS[settings.flush].map((step) => h("li", { "aria-current": step === view.Next ? "step" : null }, t(`words.${step}`)))),
      h("p", view.Crashed ? text("crashed") : view.Next ? text("next") : text("idle")),
      view.Held > 0 && h("p.held", text("holds", view.Held))),
    panel("database", text("database"),
      h("b", { id: "stored" }, number(view.Stored)),
      epochs && [h("h4", text("remembers")), view.Shards.map(({ Merged }, i) =>
        h("p.record", { class: Merged ? `tint${i}` : "none" }, h("span", text("shard", i + 1)), Merged && h("span", text("record", Merged.Seq, Merged.Count))))]),
    figures([text("happened"), view.Happened], [text("reported"), view.Reported, off ? "bad" : "good"],
      [text("error"), (off > 0 ? "+" : "") + number(off), off ? "bad" : "good"]));
}
