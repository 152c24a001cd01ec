import { ago, plural } from "./base.js";

/** Writes a number of bytes as "1.5 KB", in powers of 1,024 as the service does. */
export function bytes(n) {
  if (n < 1024) return plural(n, "byte");
  return n < 2 ** 20 ? `${(n / 1024).toFixed(1)} KB` : `${(n / 2 ** 20).toFixed(1)} MB`;
}

/** Shows percent-encoded letters, such as Bengali ones, as letters. Invisible characters stay encoded. */
export const readable = (url) =>
  url.replace(/(%[89a-f][0-9a-f])+/gi, (run) => {
    const text = new URLSearchParams(`q=${run}`).get("q");
    return /^[\p{L}\p{M}\p{N}]+$/u.test(text) ? text : run;
  });

/** Describes what a link leads to. The service forgets that soon after the link ends. */
export function target(link) {
  if (link.long_url) return readable(link.long_url);
  return link.size ? `Paste of ${bytes(link.size)}` : `This ${link.kind} is no longer kept`;
}

const exact = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };

/** Writes when a link ends, as "expires in 7 days, on 9 Jan 2027, 18:30 GMT+6". */
export function expiry(time) {
  const end = new Date(time);
  return `${end > Date.now() ? "expires" : "expired"} ${ago(end)}, on ${end.toLocaleString("en-GB", exact)}`;
}

/** Puts https:// before an address that is typed without it, such as www.example.com/page. */
export function withScheme(typed) {
  const text = typed.trim();
  return /^[^\s/:@?#.]+\.[^\s/:@?#]+(:\d+)?([/?#]|$)/.test(text) ? `https://${text}` : text;
}
