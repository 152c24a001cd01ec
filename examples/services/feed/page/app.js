import { $, Problem, api, attempt, el, onChoice } from "./base.js";
import { user } from "./client.js";
import { onPost } from "./compose.js";
import { nameLink, profile, showPeople } from "./people.js";
import { keepFresh } from "./refresh.js";
import { Stream } from "./stream.js";

const refreshMs = 3000;
const maxVisits = 10;

let feed; // the Stream of the user's own feed
const visits = new Map(); // the latest profiles, by history entry, for Back to return to
let routed; // the address that is on show

// The address says what is shown: the feed, "#user=NAME", or on a phone "#people".
function route() {
  routed = location.hash;
  const place = new URLSearchParams(routed.slice(1));
  const author = place.get("user");
  $("#home").classList.toggle("people", place.has("people"));
  $("#feed-head").hidden = Boolean(author);
  $("#profile").hidden = !author;
  if (author) return showProfile(author);
  feed.show();
  if (feed.outdated && feed.place === 0) showFeed();
  if (place.has("people")) scrollTo(0, 0);
}

function showFeed(order = feed.order) {
  feed = new Stream({ order });
  feed.show();
}

async function showProfile(author) {
  if (!history.state) history.replaceState(Math.random(), "");
  const known = visits.get(history.state);
  const visit = known ?? { head: el("div"), posts: new Stream({ author }) };
  visits.set(history.state, visit);
  if (visits.size > maxVisits) visits.delete(visits.keys().next().value);
  $("#profile").replaceChildren(el("a", { class: "small", href: "#" }, "← Your feed"), visit.head);
  visit.posts.show();
  if (known) return;
  try {
    visit.head.append(await profile(author));
  } catch (error) {
    if (!(error instanceof Problem)) throw error; // the list of posts gives the reason
  }
}

// The browser scrolls by itself once the address has changed, which is not the reader's doing.
function notePlace() {
  if (location.hash === routed && $("#column").offsetParent) Stream.current.place = scrollY;
}

function start(me) {
  $("#welcome").hidden = Boolean(me);
  $("#home").hidden = $("#open-people").hidden = !me;
  if (!me) return;
  mine.href = nameLink(me).href;
  feed = new Stream({ order: "newest" });
  history.scrollRestoration = "manual";
  addEventListener("hashchange", route);
  for (const type of ["scroll", "click"]) addEventListener(type, notePlace);
  route();
  attempt(showPeople)();
  const refresh = keepFresh(() => Stream.current.refresh(), refreshMs);
  onPost((post) => {
    feed.prepend(post);
    if (post.images.length > 0) setTimeout(refresh, 700); // most photos are ready by then
  });
}

onChoice($("#orders"), showFeed);
$("#fresh").onclick = () => $("#orders [value=newest]").click();
$("#skip").onclick = () => $("#column").focus();
document.addEventListener("follow", ({ detail: person }) => {
  feed.follow(person);
  if (Stream.current === feed && feed.outdated && feed.place === 0) showFeed();
});

const mine = el("a", { id: "mine", "data-close": true }, "See your posts");
user.forms({
  signUp: ({ name }) => user.signUp("/v1/users", { name: name.trim() }, { name: name.trim() }),
  identify: async (token) => {
    const { user_id, name } = await api("GET", "/v1/me", { token });
    return { user_id, name };
  },
});
user.start(start, mine);
