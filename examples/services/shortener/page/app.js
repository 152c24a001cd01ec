import { $, ago, api, attempt, copy, count, el, onChoice, onDialog, onSubmit, openDialog, plural, toast } from "./base.js";
import { chart } from "./chart.js";
import { expiry, readable, target, withScheme } from "./format.js";
import { readList, showRows } from "./list.js";
import { keepFresh } from "./refresh.js";
import { session } from "./session.js";

const pageSize = 10;
const refreshMs = 5000;
const user = session("shortener");

let links = []; // the newest of the owner's
let wanted = pageSize; // how many of them to show
let edits = 0; // counts this tab's changes, which outdate a read that is in flight
let selected; // the link in the detail card
let editing; // the link that the open dialog is about
let kind = "link";
let step = "minute";

const call = (method, path, options) => user.api(method, `/api/v1${path}`, options);

// Shortening and pasting

const form = $("#create");

function arrangeForm() {
  for (const part of form.querySelectorAll("[data-kind]")) part.hidden = part.disabled = part.dataset.kind !== kind;
  $("#date").hidden = form.expires_at.disabled = form.expiry.value !== "date";
  $("#submit").textContent = kind === "link" ? "Shorten" : "Share";
}

form.expiry.onchange = arrangeForm;
onChoice($("#kinds"), (choice) => {
  kind = choice;
  arrangeForm();
});

onSubmit(form, async (fields) => {
  const options = {};
  if (fields.custom_alias) options.custom_alias = fields.custom_alias;
  if (fields.expiry) options.expires_at = new Date(fields.expires_at ?? Date.now() + fields.expiry * 1000).toISOString();
  const link = kind === "link"
    ? await call("POST", "/urls", { json: { long_url: withScheme(fields.long_url), permanent: Boolean(fields.permanent), ...options } })
    : await call("POST", `/pastes?${new URLSearchParams(options)}`, { body: form.text.value });
  form.reset();
  arrangeForm();
  wanted = Math.max(wanted, links.length + 1);
  edited([link, ...without(link)], link.code);
  $("#copy").focus();
});

// The owner's list

const without = ({ code }) => links.filter((link) => link.code !== code);

// edited shows the list as a change has left it, with no wait for the next read.
function edited(changed, code) {
  edits++;
  links = changed;
  select(code);
}

async function load() {
  if (!user.get()) return;
  const before = edits;
  const { items, more } = await readList((path) => call("GET", path), "/urls", "urls", wanted);
  if (edits !== before) return load();
  links = items;
  $("#more").hidden = !more;
  show(selected?.code);
  await showStats();
}

function row(link) {
  const onclick = () => {
    select(link.code);
    $("#detail").focus();
  };
  return el("li", { "data-code": link.code },
    el("button", { onclick, "aria-current": link === selected && "true" },
      el("span", { class: "row" },
        el("b", { class: "clip" }, `/${link.code}`),
        link.permanent && el("span", { class: "badge" }, "301"),
        link.status !== "active" && el("span", { class: "badge" }, link.status)),
      el("span", { class: "tally" }, plural(link.total_clicks, "click")),
      el("span", { class: "clip muted small" }, target(link)),
      el("span", { class: "muted small" }, ago(link.created_at))));
}

$("#more").onclick = () => {
  wanted += pageSize;
  refresh();
};

// The selected link

function select(code) {
  show(code);
  attempt(showStats)();
}

// show draws the list, and the detail of the link with this code or else of the newest.
function show(code) {
  const link = links.find((link) => link.code === code) ?? links[0];
  if (link?.code !== selected?.code) {
    $("#today").textContent = "–";
    $("#chart").replaceChildren(chart([], step));
  }
  selected = link;
  showRows($("#links"), links.map(row));
  $("#none").hidden = links.length > 0 || !$("#more").hidden;
  $("#detail").hidden = !link;
  if (!link) return;
  $("#short").href = link.short_url;
  $("#short").textContent = link.short_url.replace(/^https?:\/\//, "");
  $("#target").textContent = $("#target").title = target(link);
  $("#facts").textContent = [
    `Made ${ago(link.created_at)}`,
    link.expires_at && expiry(link.expires_at),
    link.permanent && "permanent",
    link.status === "blocked" && "blocked",
  ].filter(Boolean).join(" · ");
  $("#download").hidden = link.status !== "active";
  const qr = `/api/v1/urls/${link.code}/qr`;
  if (link.status === "active" && !($("#qr").src.endsWith(qr) && $("#qr").naturalWidth)) $("#qr").src = $("#download").href = qr;
  $("#download").download = `${link.code}.png`;
  $("#open-retarget").hidden = link.kind === "paste" || link.status !== "active";
  $("#total").textContent = count(link.total_clicks);
}

async function showStats() {
  if (!selected) return;
  const [{ code }, asked] = [selected, step];
  const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const stats = await call("GET", `/urls/${code}/stats?${new URLSearchParams({ step, tz })}`).catch((error) => {
    if (error.status !== 410) throw error; // deleted elsewhere, as the next read of the list will show
  });
  if (!stats || code !== selected?.code || asked !== step) return;
  selected.total_clicks = stats.total_clicks;
  showRows($("#links"), links.map(row));
  $("#total").textContent = count(stats.total_clicks);
  $("#today").textContent = count(stats.today);
  $("#chart").replaceChildren(chart(stats.series, step));
}

onChoice($("#steps"), (choice) => {
  step = choice;
  return showStats();
});

$("#copy").onclick = () => copy(selected.short_url);

$("#open-retarget").onclick = () => {
  editing = selected;
  openDialog($("#retarget"));
  $("#remembered").hidden = !editing.permanent;
  $("#retarget").long_url.value = readable(editing.long_url);
};
onDialog($("#retarget"), async ({ long_url }) => {
  const changed = await call("PATCH", `/urls/${editing.code}`, { json: { long_url: withScheme(long_url) } });
  edited(links.map((link) => (link.code === changed.code ? changed : link)), changed.code);
});

$("#open-delete").onclick = () => {
  editing = selected;
  $("#doomed").textContent = `/${editing.code}`;
  $("#lingers").hidden = !editing.permanent;
  openDialog($("#delete"));
};
onDialog($("#delete"), async () => {
  const doomed = editing;
  await call("DELETE", `/urls/${doomed.code}`);
  edited(without(doomed));
  toast(`Deleted /${doomed.code}`);
});

// Reports, which need no account

$("#open-report").onclick = () => openDialog($("#report"));
onDialog($("#report"), async ({ code, reason }) => {
  await api("POST", "/api/v1/reports", { json: { code, reason } });
  toast("Thank you. Your report is waiting for review.");
});

// A paste's Report button leads to /#report=CODE.
const reported = new URLSearchParams(location.hash.slice(1)).get("report");
if (reported) {
  history.replaceState(null, "", "/");
  openDialog($("#report"));
  $("#report").code.value = reported;
}

// Accounts

const refresh = keepFresh(load, refreshMs);

user.forms({
  signUp: ({ email }) => user.signUp("/api/v1/users", { email }, { email }),
  identify: (token) => api("GET", "/api/v1/me", { token }),
});
user.start((me) => {
  $("#welcome").hidden = Boolean(me);
  $("#home").hidden = !me;
  refresh();
});
