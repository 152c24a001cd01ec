import { $, Problem, copy, request } from "./base.js";
import { bytes, expiry } from "./format.js";
import { retrying } from "./refresh.js";

// Laying out megabytes of text would freeze a phone.
const maxShown = 200_000;

const { code, size, expires } = $("#paste").dataset;
$("#size").textContent = bytes(Number(size)) + (Number(expires) ? ` · ${expiry(expires / 1000)}` : "");

async function load() {
  const response = await request("GET", `/${code}/raw`);
  return response.text().catch(() => Promise.reject(new Problem(0, "The connection broke.")));
}

try {
  const text = await retrying(load);
  $("#text").textContent = text.slice(0, maxShown);
  $("#cut").hidden = text.length <= maxShown;
  $("#copy").onclick = () => copy(text);
  $("#copy").disabled = false;
} catch (error) {
  $(".problem").textContent = error.message;
}
