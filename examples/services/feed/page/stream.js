// The column of posts: endless scrolling, and the poll that keeps it true.
import { $, Problem, el, plural } from "./base.js";
import { list, userPath } from "./client.js";
import { postCard } from "./post.js";
import { retrying } from "./refresh.js";

const pageSize = 20;
const maxIDs = 100; // that one request may ask about
const nearby = 800; // pixels from the window, within which posts are loaded and refreshed

/** A Stream is the feed in an order, or an author's posts. It keeps its cards and the reader's place while another is on show. */
export class Stream {
  static current;

  place = 0;
  outdated = false; // whether it lacks the posts of someone who has since been followed
  #box = el("div", { class: "stack", id: "posts" });
  #seen = new Set(); // the ids that have had a card
  #fresh = new Set(); // those that are newer than the list
  #cursor;
  #loading;
  #done;
  #refusal;
  #watch;

  constructor({ order, author }) { Object.assign(this, { order, author }); }

  show() {
    Stream.current = this;
    if (!this.#box.isConnected) $("#posts").replaceWith(this.#box);
    this.#render();
    scrollTo(0, this.place);
    if (!this.#cursor) this.loadMore();
  }

  async loadMore() {
    if (this.#loading || this.#done) return;
    this.#loading = true;
    this.#render();
    try {
      const path = this.author ? `${userPath(this.author)}/posts` : "/feed";
      const page = await retrying(() => list(path, { limit: pageSize, order: this.order, cursor: this.#cursor }));
      if (this.order === "newest") this.#watch ??= watchFrom(page);
      this.#box.append(...this.#cards(page.posts, !this.author));
      this.#cursor = page.next_cursor;
      this.#done = !page.next_cursor;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      [this.#done, this.#refusal] = [true, error.message];
    }
    this.#loading = false;
    this.#render();
    // Observing anew reports the tail again if a short page has left it in view.
    nearEnd.disconnect();
    nearEnd.observe($("#tail"));
  }

  /** Puts the user's new post on top without waiting for its fan-out. */
  prepend(post) {
    this.#box.prepend(...this.#cards([post], false));
    this.#fresh.delete(post.post_id);
    this.#render();
  }

  /** Takes account of a person who has just been followed or unfollowed. */
  follow({ user_id, followed }) {
    this.outdated ||= followed;
    for (const card of this.#box.querySelectorAll(`[data-author="${user_id}"]`)) {
      if (followed) $(".suggested", card)?.remove();
      else if (!$(".why.sponsored", card)) card.remove();
    }
    this.#render();
  }

  /** Updates the cards near the window, drops those that were deleted, and counts new posts. */
  async refresh() {
    const cards = [...this.#box.children].filter(isNearby).slice(0, maxIDs - pageSize);
    const fresh = [...this.#fresh].slice(0, pageSize);
    if (cards.length + fresh.length > 0) {
      const asked = performance.now();
      const { posts } = await list("/posts", { ids: [...cards.map((card) => card.dataset.post), ...fresh].join() });
      const live = new Map(posts.map((post) => [post.post_id, post]));
      for (const id of fresh) if (!live.has(id)) this.#fresh.delete(id);
      for (const card of cards) {
        const latest = live.get(card.dataset.post);
        if (latest) card.update(latest, asked);
        else card.remove();
      }
    }
    if (this.order && !this.#loading) await this.#findNew();
    this.#render();
  }

  async #findNew() {
    const page = await list("/feed", { limit: pageSize, cursor: this.#watch?.cursor });
    const watch = (this.#watch ??= watchFrom(page));
    watch.cursor = page.newer_cursor ?? watch.cursor;
    for (const { post_id: id } of page.posts) {
      if (BigInt(id) > watch.floor && !watch.old.has(id) && !this.#seen.has(id)) this.#fresh.add(id);
    }
  }

  #cards(posts, explained) {
    return posts
      .filter((post) => !this.#seen.has(post.post_id) && this.#seen.add(post.post_id))
      .map((post) => postCard(post, explained));
  }

  #ending() {
    if (this.#box.children.length > 0) return "You have seen everything.";
    return this.author ? "No posts yet." : "Nothing here yet. Follow some people, or write the first post.";
  }

  #render() {
    if (this !== Stream.current) return;
    $("#end").textContent = this.#done ? this.#refusal ?? this.#ending() : this.#loading ? "Loading…" : "";
    $("#more").hidden = Boolean(this.#done || this.#loading);
    const { size } = this.#fresh;
    const news = size >= pageSize ? `${pageSize}+ new posts` : size > 0 ? plural(size, "new post") : "Refresh your feed";
    $("#fresh").hidden = size === 0 && !this.outdated;
    if ($("#fresh").textContent !== news) $("#fresh").textContent = news; // or a screen reader repeats it
  }
}

function isNearby(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return bottom > -nearby && top < innerHeight + nearby;
}

// watchFrom notes what a newest-first page holds. Polls overlap so as to miss no late
// post, so a post is new only if it is not on that page and does not belong below it.
function watchFrom({ posts, next_cursor, newer_cursor }) {
  const floor = next_cursor && posts.length > 0 ? BigInt(posts.at(-1).post_id) : 0n;
  return { cursor: newer_cursor, floor, old: new Set(posts.map((post) => post.post_id)) };
}

const nearEnd = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && Stream.current.loadMore(), { rootMargin: `${nearby}px` });
$("#more").onclick = () => Stream.current.loadMore();
