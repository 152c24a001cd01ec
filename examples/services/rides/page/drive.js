// The driver's side. It stands in for a phone in a car, which here drives itself along the route.

import { call, kept, user } from "./account.js";
import { act, duration, isOver, render, ride, startOver } from "./panel.js";
import { keepFresh } from "./refresh.js";
import { METERS_PER_DEGREE } from "./view.js";

const PING_MS = 1000;
const METERS_PER_PING = 80; // far faster than life, which also keeps it out of the roads' speeds
const FORGET_MS = 5 * 60000; // a page that has been closed for this long opens offline

/** The car while it is online: its lat and lng, the ts of its last ping, its leg of a trip and the path ahead. */
const car = kept("car");
let pingNow;

const STATES = {
  MATCHING: { title: "A rider needs a car", buttons: ["accept", "decline"] },
  ACCEPTED: { title: "Drive to the pickup", buttons: ["arrive", "withdraw"] },
  ARRIVED: { title: "Wait for your rider", hint: "Start the trip once they are aboard.", buttons: ["start", "withdraw"] },
  ON_TRIP: { title: "Drive to the dropoff", buttons: ["complete"] },
  COMPLETED: { title: "Trip complete", hint: "Here is what you earned.", buttons: ["next"] },
  CANCELLED: { title: "The trip was cancelled", hint: "There is no fare for it.", buttons: ["next"] },
};

export const hasPart = (trip) => Boolean(trip.offer_expires_at) || trip.driver_id === user.get().user_id;

function progress({ offer_expires_at, eta_seconds }, at) {
  if (offer_expires_at) return `Answer within ${duration(Math.max(new Date(offer_expires_at) - Date.now(), 0) / 1000)}.`;
  if (!at) return "Pick where your car is on the map.";
  return eta_seconds > 0 ? `About ${duration(eta_seconds)} by road. The car drives itself, sped up.` : "You are there.";
}

export function describe({ trip, lost }) {
  const at = car.get();
  if (trip) {
    const view = { hint: progress(trip, at), ...STATES[trip.state], car: at };
    if (trip.ended_early) Object.assign(view, { title: "The trip ended early", hint: "You went offline on the way, so only the part driven is paid." });
    return { ...view, buttons: [...view.buttons, at && trip.state !== "ON_TRIP" && "offline"] };
  }
  const news = lost ? `That ${lost.offer_expires_at ? "offer has ended" : "trip is no longer yours"}. ` : "";
  if (!at) return { title: "You are offline", hint: `${news}Pick where your car is on the map to go online.` };
  return { title: "Waiting for a rider", hint: `${news}Pick another place to move your car.`, buttons: ["offline"], car: at };
}

/** Moves a car some metres along its path. */
function advance(at, meters) {
  while (meters > 0 && at.ahead.length) {
    const [north, east] = [at.ahead[0][0] - at.lat, at.ahead[0][1] - at.lng];
    const gap = Math.hypot(north, east * Math.cos(at.lat * Math.PI / 180)) * METERS_PER_DEGREE;
    const part = Math.min(meters / gap, 1);
    Object.assign(at, { lat: at.lat + part * north, lng: at.lng + part * east });
    if (part === 1) at.ahead.shift();
    meters -= gap;
  }
}

async function ping() {
  const [at, { trip }] = [car.get(), ride];
  const due = at && Date.now() - at.ts > 0.8 * PING_MS; // another tab may just have pinged
  if (due) {
    const leg = trip && !isOver(trip) ? `${trip.trip_id} ${trip.state}` : null;
    if (!leg || (trip.path && leg !== at.leg)) Object.assign(at, { leg, ahead: [...trip?.path ?? []] });
    advance(at, METERS_PER_PING);
    car.set(Object.assign(at, { ts: Date.now() }));
  }
  render();
  if (due) await call("POST", "/v1/drivers/location", { lat: at.lat, lng: at.lng, ts: at.ts });
}

async function offline() {
  const at = car.get();
  car.set(null); // first, or the next ping would bring it back
  await call("DELETE", "/v1/drivers/location").catch((error) => {
    car.set(at);
    throw error;
  });
}

export const actions = { offline, next: startOver };

/** Puts the car on the road nearest to a place, unless it is driving. */
export const pick = (findRoad) => (car.get() && ride.trip && !isOver(ride.trip)) || act(async () => {
  car.set({ ...await findRoad(), ts: 0, ahead: [] });
  await pingNow();
});

export function start() {
  if (Date.now() - car.get()?.ts > FORGET_MS) car.set(null);
  pingNow = keepFresh(ping, PING_MS);
  setInterval(() => document.hidden && pingNow(), PING_MS); // a driver stays online in a hidden tab
}
