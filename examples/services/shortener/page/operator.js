import { $, ago, api, attempt, el, onSubmit, plural, toast } from "./base.js";
import { target } from "./format.js";
import { readList, showRows } from "./list.js";
import { keepFresh } from "./refresh.js";

const pageSize = 20;
const refreshMs = 5000;
const tokenKey = "gathuni.shortener.operator";

const call = (method, path, token = sessionStorage[tokenKey]) => api(method, `/api/v1/admin${path}`, { token });

// decide returns a button that sends the operator's decision about a link.
const decide = (label, method, list, code, done) =>
  el("button", {
    class: label.toLowerCase(),
    "aria-label": `${label} /${code}`,
    onclick: attempt(async () => {
      await call(method, `/${list}/${code}`);
      toast(done);
      await refresh();
    }),
  }, label);

// A reported URL may be harmful, so it is text and never a link.
const address = (link) => el("span", { class: "address" }, target(link));

function reportRow(report) {
  const { code, status, complaints } = report;
  const complaintRow = (complaint) =>
    el("blockquote", {},
      el("p", { dir: "auto" }, complaint.reason),
      el("p", { class: "muted small" }, ago(complaint.reported_at),
        complaint.long_url && complaint.long_url !== report.long_url && [", when it led to ", address(complaint)]));
  return el("li", { class: "stack", "data-code": code },
    el("div", {},
      el("p", { class: "row" },
        el("b", {}, `/${code}`),
        el("span", { class: "badge accent" }, plural(report.count, "report")),
        status !== "active" && el("span", { class: "badge" }, status)),
      report.kind === "paste" && status === "active"
        ? el("a", { href: `/${code}/raw`, target: "_blank" }, "Read the paste")
        : address(report)),
    el("div", { class: "complaints", tabindex: complaints.length > 3 && 0 }, complaints.map(complaintRow)),
    el("div", { class: "row" },
      decide("Dismiss", "DELETE", "reports", code, `Dismissed the reports on /${code}`),
      status === "active" && decide("Block", "PUT", "blocks", code, `Blocked /${code}`)));
}

const blockRow = (link) =>
  el("li", { class: "row", "data-code": link.code },
    el("div", { class: "grow" }, el("p", {}, el("b", {}, `/${link.code}`)), address(link)),
    decide("Unblock", "DELETE", "blocks", link.code, `Unblocked /${link.code}`));

const lists = [
  { name: "reports", field: "reports", row: reportRow, wanted: pageSize },
  { name: "blocks", field: "urls", row: blockRow, wanted: pageSize },
];

function arrange() {
  $("#unlock").hidden = tokenKey in sessionStorage;
  $("#review").hidden = $("#lock").hidden = !$("#unlock").hidden;
}
arrange();

const refresh = keepFresh(async () => {
  if ($("#review").hidden) return;
  for (const { name, field, row, wanted } of lists) {
    const { items, more } = await readList((path) => call("GET", path), `/${name}`, field, wanted);
    showRows($(`#${name} ul`), items.map(row));
    $(`#${name} .none`).hidden = items.length > 0;
    $(`#${name} .more`).hidden = !more;
  }
}, refreshMs);

for (const list of lists) {
  $(`#${list.name} .more`).onclick = () => {
    list.wanted += pageSize;
    refresh();
  };
}

onSubmit($("#block"), async ({ code }) => {
  await call("PUT", `/blocks/${encodeURIComponent(code)}`);
  $("#block").reset();
  toast("Blocked");
  await refresh();
});

onSubmit($("#unlock"), async (fields) => {
  const token = fields.token.trim();
  await call("GET", "/reports?limit=1", token);
  sessionStorage[tokenKey] = token;
  $("#unlock").reset();
  arrange();
  await refresh();
});

$("#lock").onclick = () => {
  sessionStorage.removeItem(tokenKey);
  location.reload();
};
