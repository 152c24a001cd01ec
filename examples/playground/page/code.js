// The lines of Go that the server says it ran.
import { h } from "./dom.js";

const TOKENS = /(\/\/.*)|("[^"]*")|\b(func|return|if|else|for|range|switch|case|default|var|nil)\b|\b(\d+)\b|\b(?<!must\.)([A-Z]\w*)(?=[([])/g;
const KINDS = ["comment", "string", "keyword", "literal", "call"];

function highlight(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    parts.push(text.slice(end, match.index), h("span", { class: KINDS[match.slice(1).findIndex(Boolean)] }, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

export const excerpt = ({ File, Lines, Running }) =>
  h("pre", { key: File + Lines[0].Number, lang: "en" }, Lines.map(({ Number, Text }) =>
    h("span.line", { "data-line": Number, class: Number === Running && "running" }, highlight(Text), "\n")));
