// Joins the map, its layers and the panel of a rider or a driver.

import { call, role, signedIn } from "./account.js";
import { $, api, attempt } from "./base.js";
import * as driver from "./drive.js";
import { Ground } from "./ground.js";
import { drawLayers } from "./layers.js";
import { Live } from "./live.js";
import { begin, scheme } from "./paint.js";
import { startPanel } from "./panel.js";
import { keepFresh, retrying } from "./refresh.js";
import * as rider from "./ride.js";
import { View, steer } from "./view.js";

const MAX_RADIUS = 50000; // metres, the service's limit
const POINTS_PER_MS = 200; // a cautious guess at how fast a browser draws roads

for (const other of document.querySelectorAll(`[data-role]:not([data-role=${role}])`)) other.remove();
if (role === "driver") document.title += ": driver";

const map = await retrying(() => api("GET", "/v1/map"));
const view = new View($("#map"), map);
const ground = new Ground(view, map);
const live = new Live(view);
const shown = new Set();
let layers = {};
let overlayStale = true;
let drawn = { due: 0 }; // the view as the lower canvases show it

function drawScale() {
  const most = 110 / view.scale;
  const meters = [5, 2, 1].map((n) => n * 10 ** Math.floor(Math.log10(most))).find((n) => n <= most);
  $("#scale").textContent = meters < 1000 ? `${meters} m` : `${meters / 1000} km`;
  $("#scale").style.width = `${meters * view.scale}px`;
}

// The more roads are in view, the less often they are redrawn during a gesture.
// In between, the last picture is slid and stretched into place.
function frame(now) {
  requestAnimationFrame(frame);
  if (drawn.version !== view.version) {
    let transform = "";
    if (now >= drawn.due) {
      const points = ground.draw($("#ground"));
      drawn = { version: view.version, scale: view.scale, corner: view.under(0, 0), due: performance.now() + Math.min(points / POINTS_PER_MS, 300) };
      overlayStale = true;
    } else {
      const [x, y] = view.screen(drawn.corner);
      transform = `translate(${x}px, ${y}px) scale(${view.scale / drawn.scale})`;
    }
    $("#ground").style.transform = $("#overlay").style.transform = transform;
    drawScale();
  }
  if (overlayStale && drawn.version === view.version) {
    drawLayers(begin($("#overlay"), view), ground, Object.fromEntries([...shown].map((name) => [name, layers[name]])));
    overlayStale = false;
  }
  live.draw($("#live"), now);
}

function fetchLayers(names, { lat, lng } = view.place()) {
  const radius = Math.min(Math.ceil(Math.hypot(view.width, view.height) / 2 / view.scale) + 200, MAX_RADIUS);
  return call("GET", `/v1/map/layers?lat=${lat.toFixed(6)}&lng=${lng.toFixed(6)}&radius=${radius}&show=${names.join()}`);
}

/** Shows the ride, and brings it into view when it gets a route or a driver. */
function showRide(ride) {
  const fresh = ["plan", "path", "driver", "searching"].some((part) => ride[part] && !live.ride[part]);
  live.setRide(ride);
  if (fresh) revealRide();
}

/** Moves the view if the panels would hide any of the ride. */
function revealRide() {
  const { ride } = live;
  const [panel, legend] = [$("#ride"), $("#side")].map((card) => card.getBoundingClientRect());
  const phone = panel.right > legend.left;
  const places = [ride.pickup, ride.dropoff, ride.driver].filter(Boolean).map(({ lat, lng }) => [lat, lng]);
  if (!places.length) return;
  view.reveal([...places, ...ride.plan ?? ride.path ?? []], phone
    ? [40, legend.bottom + 45, view.width - 80, panel.top - 25]
    : [panel.right + 40, 45, Math.max(legend.left - 40, panel.right + 240), view.height - 40]);
}

function setRain(rain) {
  live.rain = rain;
  $("#rain").ariaChecked = rain;
}

async function refreshCars() {
  const { cars, rain } = await fetchLayers(["cars"]);
  live.setCars(cars ?? []);
  setRain(rain);
  $("#map").dataset.cars = live.cars.size;
  $("#no-drivers").hidden = role === "driver" || live.cars.size > 0;
}

async function refreshLayers() {
  // The nine cells surround the pickup, if there is one. The other layers fill the view.
  const names = [...shown].filter((name) => name !== "cells");
  const [wide, near] = await Promise.all([names.length && fetchLayers(names), shown.has("cells") && fetchLayers(["cells"], live.ride.pickup)]);
  layers = { ...wide, cells: near.cells };
  overlayStale ||= shown.size > 0;
  if (names.includes("leaves")) $("#no-leaves").hidden = layers.leaves.length > 0;
}

let picking = Promise.resolve();
let pick = () => {};

$("#zoom-in").onclick = () => view.zoom(1.5);
$("#zoom-out").onclick = () => view.zoom(1 / 1.5);
$("#home").onclick = () => view.home();
$("#demo").hidden = $("#rain").hidden = !map.demo;
$("#credit").textContent = [map.attribution, map.name].filter(Boolean).join(" · ");
scheme.addEventListener("change", () => view.version++);
addEventListener("resize", revealRide);
// Picks wait their turn, so that a quick second one is not lost.
steer($("#map"), view, ({ lat, lng }) => (picking = picking.then(() => pick(() => call("GET", `/v1/map/road?lat=${lat}&lng=${lng}`)))));
requestAnimationFrame(frame);

await signedIn();
const side = { rider, driver }[role];
pick = side.pick;
startPanel(side, showRide);
side.start?.();
keepFresh(refreshCars, 600);
const refreshLayersNow = keepFresh(refreshLayers, 2000);

for (const button of document.querySelectorAll("#layers [value]")) {
  button.onclick = () => {
    if (!shown.delete(button.value)) shown.add(button.value);
    button.ariaPressed = shown.has(button.value);
    $(`#about-${button.value}`).hidden = !shown.has(button.value);
    overlayStale = true;
    refreshLayersNow();
  };
}
$("#rain").onclick = attempt(async () => {
  const rain = !live.rain;
  await call(rain ? "PUT" : "DELETE", "/v1/demo/rain");
  setRain(rain);
  if (rain && !shown.has("surge")) $("[value=surge]").click();
});
