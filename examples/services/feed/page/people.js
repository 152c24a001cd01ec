import { $, attempt, count, el, onSubmit, plural } from "./base.js";
import { call, list, user, userPath } from "./client.js";
import { keepFresh, retrying } from "./refresh.js";

const pageSize = 6;
const maxPageSize = 100;
const refreshMs = 15000;
let cursor;

const profileLink = (name) => `#${new URLSearchParams({ user: name })}`;

export const nameLink = ({ name }) => el("a", { class: "name clip", href: profileLink(name) }, name);

export function avatar({ name }) {
  const letters = [...name];
  const tone = letters.reduce((sum, letter) => sum + letter.codePointAt(0), 0) % 6;
  return el("span", { class: `avatar tone${tone}`, "aria-hidden": "true" }, letters[0].toUpperCase());
}

function facts(person, full) {
  return [
    plural(person.followers, "follower"),
    full && `${count(person.following)} following`,
    person.celebrity && "celebrity",
  ].filter(Boolean).join(" · ");
}

function updateRows(person) {
  for (const row of document.querySelectorAll("[data-user]")) {
    if (row.dataset.user === person.name) row.update(person);
  }
}

// personRow is a person with a follow button, which tells the feed by a "follow" event on the document.
function personRow(person, full) {
  const line = el("p", { class: "muted small" });
  const button = el("button", { class: "follow", hidden: person.user_id === user.get().user_id });
  const row = el("div", { class: "person", "data-user": person.name },
    avatar(person), el("div", { class: "grow" }, full ? el("h1", {}, person.name) : nameLink(person), line), button);
  row.update = (latest) => {
    person = latest;
    line.textContent = facts(person, full);
    button.textContent = person.followed ? "Unfollow" : "Follow";
    button.ariaLabel = `${button.textContent} ${person.name}`;
    button.classList.toggle("followed", person.followed);
  };
  button.onclick = attempt(async () => {
    await call(person.followed ? "DELETE" : "PUT", `${userPath(person.name)}/follow`);
    const latest = await call("GET", userPath(person.name));
    updateRows(latest);
    document.dispatchEvent(new CustomEvent("follow", { detail: latest }));
  });
  row.update(person);
  return row;
}

/** Returns the head of a person's own page. */
export const profile = async (name) => personRow(await retrying(() => call("GET", userPath(name))), true);

async function loadPeople() {
  $("#more-people").disabled = true;
  try {
    const page = await retrying(() => list("/users", { limit: pageSize, cursor }));
    const others = page.users.filter((person) => person.user_id !== user.get().user_id);
    $("#people").append(...others.map((person) => el("li", {}, personRow(person))));
    cursor = page.next_cursor;
    $("#more-people").hidden = !cursor;
  } finally {
    $("#more-people").disabled = false;
  }
}

async function refreshPeople() {
  const { users } = await list("/users", { limit: Math.min($("#people").children.length + 1, maxPageSize) });
  users.forEach(updateRows);
  const head = $("#profile:not([hidden]) [data-user]");
  if (head) updateRows(await call("GET", userPath(head.dataset.user)));
}

/** Lists people to follow, and keeps their counts true. */
export async function showPeople() {
  await loadPeople();
  setTimeout(keepFresh, refreshMs, refreshPeople, refreshMs);
}

$("#more-people").onclick = attempt(loadPeople);

onSubmit($("#find"), async ({ name }) => {
  const person = await call("GET", userPath(name.trim().replace(/^@/, "")));
  $("#find").reset();
  location.hash = profileLink(person.name);
});
