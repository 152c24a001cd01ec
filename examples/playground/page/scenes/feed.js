import { h, times } from "../dom.js";
import { figures, panel } from "../parts.js";
import { number, t } from "../text.js";

const TINTS = { taosif: "tint1", rumana: "tint0", friend: "tint2" };

export const onward = { textbook: "examples/textbook/timeline", library: "timeline/fanout.go, timeline/page.go" };

export const moves = (view, text) => [
  [text("taosifPosts"), { Do: "post", N: 0 }, TINTS.taosif],
  [text("rumanaPosts"), { Do: "post", N: 1 }, TINTS.rumana],
  [text("tick"), { Do: "tick" }],
  [text("reload"), { Do: "reload" }],
];

const post = (p) =>
  h("span.post", { key: p.ID, title: t(`words.${p.Author}`), class: [TINTS[p.Author], p.Missing && "missing", p.Misplaced && "misplaced"] }, number(p.ID));

export function draw(view, { text }) {
  const page = (name, posts) => h("div", { id: name }, h("h4", text(name)), h(".posts", posts.map(post)));
  return h(".feed",
    h(".designs", view.Designs.map((d) => design(d, text))),
    panel("scroll", text("scroll"), h(".pages", page("first", view.First), page("byOffset", view.ByOffset), page("byCursor", view.ByCursor))));
}

function design(d, text) {
  const queue = d.Queue ?? [];
  const shown = queue.length > 4 ? 3 : 4;
  const tallest = Math.max(8, ...(d.Lags ?? []));
  return panel(`design.${d.Name}`, [text(d.Name), h("small", text(`${d.Name}Means`))],
    h(".queue", h("h4", text("queue")),
      queue.slice(0, shown).map((job) =>
        h(".job.appear", { key: job.ID, class: TINTS[job.Author] },
          h("i", { style: `width:${(100 * job.Served) / job.Followers}%` }),
          h("b", `${number(job.ID)} ${t(`words.${job.Author}`)}`), h("span", `${number(job.Served)} / ${number(job.Followers)}`))),
      queue.length > shown && h("p.empty", text("more", queue.length - shown)),
      queue.length === 0 && h("p.empty", text("idle"))),
    h(".lag", h("h4", text("lag", d.Lag)),
      h(".bars", { "aria-hidden": true }, times(16, (i) => h("i", { class: d.Lags?.[i] > 0 && "late", style: `height:${(100 * (d.Lags?.[i] ?? 0)) / tallest}%` })))),
    h(".sees", h("h4", text("sees")), h(".posts", d.Newest.map(post))),
    figures([text("pushes"), d.Pushes, d.Name === "push" && d.Pushes > 0 && "bad"], [text("lists"), d.Lists, d.Name === "pull" && "bad"]));
}
