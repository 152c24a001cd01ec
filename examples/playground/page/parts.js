// Pieces that several scenes draw.
import { h } from "./dom.js";
import { number } from "./text.js";

// figures returns a row of numbers, each given as [label, value, tone].
export const figures = (...list) =>
  h("dl.figures", list.map(([label, value, tone]) =>
    h("div", { class: tone }, h("dt", label), h("dd", typeof value === "number" ? number(value) : value))));

// legend returns a key to the marks, each given as [class, label].
export const legend = (...list) => h("ul.legend", list.map(([mark, label]) => h("li", h("i", { class: mark }), label)));

export const panel = (selector, title, ...children) => h(`section.panel.${selector}`, h("h3", title), children);
