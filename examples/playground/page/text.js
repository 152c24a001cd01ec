// The page's words, from text/en.json or text/bn.json.
import { h } from "./dom.js";

const load = async (name) => [name, await (await fetch(`/assets/text/${name}.json`)).json()];
const textsOf = Object.fromEntries(await Promise.all(["en", "bn"].map(load)));

export let language;
let numbers;

export function setLanguage(next) {
  language = document.documentElement.lang = next;
  numbers = new Intl.NumberFormat(next);
}

export const number = (n) => numbers.format(n);

// t returns the text of a key such as "keys.title", with its {0}, {1} and so on filled in.
export function t(key, ...args) {
  return parts(key, args, (s) => s).join("");
}

// rich is t as elements, with each string among args shown as code.
export function rich(key, ...args) {
  return parts(key, args, (s) => h("code", s));
}

function parts(key, args, code) {
  const text = key.split(".").reduce((group, name) => group[name], textsOf[language]);
  if (text === undefined) throw new Error(`no text for ${key}`);
  return text.split(/\{(\d)\}/).map((part, i) => {
    if (i % 2 === 0) return part;
    const arg = args[part];
    return typeof arg === "number" ? number(arg) : arg.Word ? t(`words.${arg.Word}`) : code(arg);
  });
}
