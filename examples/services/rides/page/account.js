// The visitor's account. Each role has its own, so one browser can play both.

import { $, Problem, api } from "./base.js";
import { retrying } from "./refresh.js";
import { session } from "./session.js";

export const role = location.pathname === "/driver" ? "driver" : "rider";
export const user = session(role === "driver" ? "rides.driver" : "rides");

/** Calls the API as the user. */
export const call = (method, url, json) => user.api(method, url, { json });

/** Returns a value that the user's tabs share and a reload keeps. Setting null removes it. */
export function kept(name) {
  const key = () => `gathuni.rides.${name}.${user.get().user_id}`;
  return {
    get: () => JSON.parse(localStorage.getItem(key())),
    set: (value) => (value === null ? localStorage.removeItem(key()) : localStorage.setItem(key(), JSON.stringify(value))),
  };
}

const signUp = (fields) => user.signUp("/v1/users", { ...fields, role }, { name: fields.name });

async function identify(token) {
  const me = await api("GET", "/v1/me", { token });
  if (me.role !== role) throw new Problem(403, `That is a ${me.role}'s token. Sign in on the ${me.role}'s page.`);
  return { user_id: me.user_id, name: me.name };
}

/** Returns once somebody is signed in. A rider's first visit needs no form: it makes a guest. */
export async function signedIn() {
  if (role === "rider") {
    if (!user.get() && !localStorage["gathuni.rides.visited"]) await retrying(() => signUp({ name: "Guest" }));
    localStorage["gathuni.rides.visited"] = true;
  }
  $("#guest button").onclick = () => $("#open-account").click();
  user.forms({ signUp, identify });
  return new Promise((resolve) => user.start((me) => {
    $("#welcome").hidden = Boolean(me);
    $("#panel").hidden = $("#side").hidden = !me;
    $("#guest").hidden = me?.name !== "Guest";
    if (me) resolve();
  }));
}
