// What the example pages share. Nothing here parses a string as HTML, so users' text stays text.

/** Returns the first element that matches a selector. */
export const $ = (selector, root = document) => root.querySelector(selector);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

/** Builds an element, as in el("button", {class: "quiet", onclick}, "Copy"). Strings become text. */
export const el = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

/** Is el for SVG. */
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Makes a sentence of a clause. */
export const sentence = (clause) => clause.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()).replace(/(?<![.?!])$/, ".");

/** A Problem is a refusal by the service, worded for a person. Its status is 0 if no answer came. */
export class Problem extends Error {
  constructor(status, message, { state, field } = {}) {
    super(message);
    Object.assign(this, { status, state, field });
  }
}

// A request fails if no answer has begun within answerMs, plus the time to send its body on a poor connection.
const answerMs = 20000;
const slowBytesPerMs = 16;
const noAnswer = () => new Problem(0, "The service did not answer. Check your connection.");

/** Returns a secret for an Idempotency-Key. Unlike crypto.randomUUID, it works without HTTPS. */
export const randomKey = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (n) => n.toString(16).padStart(2, "0")).join("");

/** Sends a request and returns its Response, or throws a Problem. */
export async function request(method, url, { token, json, body, headers = {}, signal } = {}) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), answerMs + new Blob([body ?? ""]).size / slowBytesPerMs);
  if (token) headers = { ...headers, Authorization: `Bearer ${token}` };
  if (json !== undefined) [headers, body] = [{ ...headers, "Content-Type": "application/json" }, JSON.stringify(json)];
  const response = await fetch(url, { method, headers, body, signal: AbortSignal.any([patience.signal, signal ?? []].flat()) })
    .catch((error) => Promise.reject(signal?.aborted ? error : noAnswer()))
    .finally(() => clearTimeout(timer));
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const seconds = Number(response.headers.get("Retry-After"));
  const advice = seconds > 0 ? ` Try again in ${seconds > 1 ? plural(seconds, "second") : "a moment"}.` : "";
  throw new Problem(response.status, sentence(problem.detail ?? `something went wrong (error ${response.status})`) + advice, problem);
}

/** Returns a response's JSON, or null if it is empty. */
export async function decode(response) {
  const text = await response.text().catch(() => Promise.reject(noAnswer()));
  return text ? JSON.parse(text) : null;
}

/** Is request for JSON. */
export const api = async (method, url, options) => decode(await request(method, url, options));

const notices = new Map(); // by cause
const noticeText = el("span", { class: "grow" });
const noticeButton = el("button");
const noticeBar = el("div", { id: "notice", role: "alert", hidden: true }, noticeText, noticeButton);
document.body.prepend(noticeBar);

/** Shows {text, label, action, urgent} at the top of the page, until it is called with the cause alone. */
export function notice(cause, content) {
  if (content) notices.set(cause, content);
  else notices.delete(cause);
  const all = [...notices.values()];
  const shown = all.find(({ urgent }) => urgent) ?? all[0];
  noticeBar.hidden = !shown;
  if (!shown) return;
  if (noticeText.textContent !== shown.text) noticeText.textContent = shown.text; // or a screen reader repeats it
  noticeButton.textContent = shown.label;
  noticeButton.onclick = shown.action;
}

let toastTimer;
const toaster = el("div", { class: "toast", role: "status" });
document.body.append(toaster);

/** Shows a message for a few seconds. */
export function toast(message) {
  toaster.textContent = message;
  toaster.classList.remove("failure");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toaster.replaceChildren(), 3500);
}

/** Returns a handler that runs action and shows its failure as a toast, which the next success clears. */
export const attempt = (action) => async (...args) => {
  try {
    await action(...args);
    if (toaster.classList.contains("failure")) toast("");
  } catch (error) {
    toast(error.message);
    toaster.classList.add("failure");
    if (!(error instanceof Problem)) throw error;
  }
};

/** Calls action with a form's fields on each submit, one at a time, and shows its failure in the form. */
export function onSubmit(form, action) {
  const problem = $(".problem", form) ?? form.appendChild(el("p", { class: "problem", role: "alert" }));
  for (const type of ["reset", "input"]) form.addEventListener(type, () => problem.replaceChildren());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    problem.replaceChildren();
    try {
      await action(Object.fromEntries(new FormData(form)));
    } catch (error) {
      problem.textContent = error.message;
      if (error.field) form.elements.namedItem(error.field)?.focus?.();
      if (!(error instanceof Problem)) throw error;
    } finally {
      form.ariaBusy = null;
    }
  });
}

/** Opens the dialog that a form is in, with its fields reset. */
export function openDialog(form) {
  form.reset();
  form.closest("dialog").showModal();
}

/** Is onSubmit for a form in a dialog, which closes on success. */
export function onDialog(form, action) {
  onSubmit(form, async (fields) => {
    await action(fields);
    form.closest("dialog").close();
  });
}

/** Calls choose with the value of the button that is pressed in a row of segments. */
export function onChoice(group, choose) {
  for (const button of group.children) {
    button.onclick = attempt(() => {
      for (const other of group.children) other.ariaPressed = other === button;
      return choose(button.value);
    });
  }
}

/** Copies text. Browsers offer the clipboard only on HTTPS and loopback, so elsewhere the user does it. */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    prompt("Copy this:", text);
  }
}

/** Writes 12345 as "12,345". */
export const count = (n) => n.toLocaleString("en");

/** Writes 2 and "like" as "2 likes". */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

const units = [["year", 31536e6], ["month", 2592e6], ["day", 864e5], ["hour", 36e5], ["minute", 6e4]];

/** Writes a time as "3 hours ago" or "in 2 days". */
export function ago(time) {
  const ms = new Date(time) - Date.now();
  const [unit, size] = units.find(([, size]) => Math.abs(ms) >= size) ?? [];
  if (!unit) return ms > 5000 ? "within a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(ms / size), unit);
}

// A button with data-close closes the dialog that it is in.
document.addEventListener("click", (event) => event.target.closest("[data-close]")?.closest("dialog").close());
