import { session } from "./session.js";

export const user = session("feed");

/** Calls the service as the signed-in user. */
export const call = (method, path, options) => user.api(method, `/v1${path}`, options);

/** Gets a page of a list. Parameters without a value are left out. */
export const list = (path, query) =>
  call("GET", `${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`);

export const userPath = (name) => `/users/${encodeURIComponent(name)}`;

/** Deletes a post and its card. One that is gone already counts as deleted, since an answer may have been lost. */
export async function deletePost(id) {
  await call("DELETE", `/posts/${id}`).catch((error) => error.status === 404 || Promise.reject(error));
  document.querySelector(`[data-post="${id}"]`)?.remove();
}
