import { $, ago, attempt, count, el, onDialog, openDialog, plural, sentence, svg, toast } from "./base.js";
import { call, deletePost, user } from "./client.js";
import { avatar, nameLink } from "./people.js";

const heart = "M12 20.5 4.4 13a4.9 4.9 0 0 1 7-7l.6.7.6-.7a4.9 4.9 0 0 1 7 7z";
const settleMs = 2500; // how long another instance may take to see a like
const reasons = {
  pushed: "Copied into your timeline when it was posted.",
  pulled: "Read from its author's own list when you opened the feed.",
  ranked: "Placed here by its score.",
  sponsored: "Fills a slot that is kept for sponsors.",
};

function why({ source, why }) {
  return el("p", { class: `why small ${source}` }, el("b", {}, source), " ", why ?? reasons[source]);
}

function photo(image, author) {
  if (image.status === "processing") return el("p", { class: "processing muted small" }, "Preparing this photo…");
  if (image.status === "rejected") return el("p", { class: "rejected problem" }, `${sentence(image.reason)} Only you can see this.`);
  return el("a", { href: image.original_url, target: "_blank", rel: "noopener" },
    el("img", { loading: "lazy", src: image.medium_url, width: image.width, height: image.height, alt: `Photo by ${author.name}` }));
}

// likeButton answers a click at once. Its requests go one at a time, so that
// the last click wins, and a failure puts back what the service last accepted.
function likeButton(post) {
  const tally = el("span");
  const button = el("button", { class: "quiet like" }, svg("svg", { viewBox: "0 0 24 24" }, svg("path", { d: heart })), tally);
  let others, wanted, saved, sending;
  let settled = 0; // an answer that was asked for before this may not know of the last click
  const show = (liked) => {
    button.ariaPressed = wanted = liked;
    button.ariaLabel = `Like (${plural(others + liked, "like")})`;
    tally.textContent = count(others + liked);
  };
  button.onclick = attempt(async () => {
    show(!wanted);
    if (sending) return;
    sending = true;
    try {
      while (saved !== wanted) {
        await call(saved ? "DELETE" : "PUT", `/posts/${post.post_id}/like`);
        saved = !saved;
      }
    } finally {
      [sending, settled] = [false, performance.now() + settleMs];
      show(saved);
    }
  });
  button.update = ({ like_count, liked }, asked) => {
    if (sending || asked < settled) return;
    [others, saved] = [Math.max(like_count - liked, 0), liked];
    show(saved);
  };
  button.update(post, 0);
  return button;
}

let doomed; // the id that the delete dialog asks about

onDialog($("#delete"), async () => {
  await deletePost(doomed);
  toast("Post deleted");
});

/** Returns a post's card, which update brings up to date. With explained, it holds the line that the "Show why" switch reveals. */
export function postCard(post, explained) {
  const askToDelete = () => {
    doomed = post.post_id;
    openDialog($("#delete"));
  };
  const [photos, like] = [el("div", { class: "photos" }), likeButton(post)];
  const sponsor = el("span", { class: "badge sponsor" }, "Sponsored");
  const card = el("article", { class: "card stack post", "data-post": post.post_id, "data-author": post.author.user_id },
    el("header", { class: "person" },
      avatar(post.author),
      el("div", { class: "grow" },
        nameLink(post.author),
        el("time", { class: "muted small", datetime: post.created_at, title: new Date(post.created_at).toLocaleString() }, ago(post.created_at))),
      post.suggested && el("span", { class: "badge suggested", title: "Trending, from someone whom you do not follow" }, "Suggested"),
      sponsor),
    explained && why(post),
    post.caption !== "" && el("p", { class: "caption", dir: "auto" }, post.caption),
    photos,
    el("footer", { class: "row" },
      like,
      post.author.user_id === user.get().user_id && el("button", { class: "quiet small delete", onclick: askToDelete }, "Delete")));
  let statuses;
  card.update = (latest, asked) => {
    like.update(latest, asked);
    sponsor.hidden = !latest.sponsored && post.source !== "sponsored";
    const before = statuses;
    statuses = latest.images.map((image) => image.status).join();
    if (statuses !== before) photos.replaceChildren(...latest.images.map((image) => photo(image, post.author)));
  };
  card.update(post, 0);
  return card;
}

setInterval(() => {
  for (const time of document.querySelectorAll("time")) time.textContent = ago(time.dateTime);
}, 60000);
