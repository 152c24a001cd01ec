// The panel that rider and driver share: a trip, its buttons and its receipt.

import { $, Problem } from "./base.js";
import { call, kept, user } from "./account.js";
import { keepFresh, listen, retrying } from "./refresh.js";

const STEPS = { MATCHING: 1, ACCEPTED: 2, ARRIVED: 2, ON_TRIP: 3, COMPLETED: 4 };
const lastTrip = kept("trip");

/** What the panel shows: a trip, whether it is paid, a problem, and whatever a role adds. */
export let ride = {};
let side;
let onChange;
let busy = false;
let checkPayment;

export const isOver = (trip) => ["COMPLETED", "CANCELLED", "NO_DRIVER"].includes(trip.state);
export const duration = (seconds) => (seconds < 59.5 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`);
const money = (poisha) => `৳${(poisha / 100).toLocaleString("en", { minimumFractionDigits: poisha % 100 ? 2 : 0 })}`;
const length = (meters) => (meters < 950 ? `${Math.round(meters / 10) * 10} m` : `${(meters / 1000).toFixed(1)} km`);
const placeOf = (pair) => pair && { lat: pair[0], lng: pair[1] };

/** Forgets the ride, and shows another. */
export function startOver(next = {}) {
  // Another tab may have gone on to a new trip.
  if (lastTrip.get() === ride.trip?.trip_id) lastTrip.set(null);
  ride = next;
}

export function render() {
  const { trip, quote, paid, problem } = ride;
  const { title, hint, buttons = [], driver, eta, car, searching } = side.describe(ride);
  const step = STEPS[trip?.state];
  const active = trip && !isOver(trip);
  const priced = trip ? step && trip : quote;
  const distance = priced?.meters && (trip?.ended_early ? `part of ${length(priced.meters)}` : `${length(priced.meters)} · ${duration(priced.seconds)}`);
  const texts = {
    title,
    hint,
    problem,
    avatar: driver && [...driver.name][0],
    "driver-name": driver?.name,
    rating: driver?.rating && `★ ${driver.rating.toFixed(1)}`,
    car: driver?.car_no,
    eta,
    reason: trip?.reason,
    fare: priced && money(priced.fare),
    "fare-note": [paid && "Paid", distance].filter(Boolean).join(" · "),
    surge: priced?.surge && (priced.surge > 1 ? `${priced.surge}× surge` : "No surge"),
  };
  for (const [id, text] of Object.entries(texts)) {
    // Rewriting the same text would make a screen reader repeat it.
    if ($(`#${id}`).textContent !== (text || "")) $(`#${id}`).textContent = text || "";
  }
  const shown = { progress: step, driver, why: driver && active && trip.reason, price: priced };
  for (const [id, show] of Object.entries(shown)) $(`#${id}`).hidden = !show;
  for (const button of $("#actions").children) Object.assign(button, { hidden: !buttons.includes(button.id), disabled: busy });
  [...$("#progress").children].forEach((bar, i) => bar.classList.toggle("done", i < step));
  $("#surge").classList.toggle("high", priced?.surge > 1);
  $("#ride").dataset.state = trip?.state ?? "";

  // A route's ends are on the roads, wherever the trip was asked for.
  const plan = trip ? trip.route : quote?.path;
  const { pickup, dropoff } = trip ?? ride;
  onChange({ pickup: placeOf(plan?.[0]) ?? pickup, dropoff: placeOf((plan ?? trip?.path)?.at(-1)) ?? dropoff, plan, path: trip?.path, driver: car, searching });
}

/** Shows a trip, unless a newer version is shown. One that has ended displaces another only if it is wanted. */
export function showTrip(trip, wanted = false) {
  const before = ride.trip;
  const same = before?.trip_id === trip.trip_id;
  if (same ? trip.version < before.version : isOver(trip) && !wanted) return;
  if (side.hasPart(trip)) {
    ride = { ...(same && trip.state === before.state && ride), trip };
    lastTrip.set(trip.trip_id);
  } else if (same) {
    startOver({ lost: before });
  }
  render();
  if (trip.state === "COMPLETED") checkPayment();
}

/** Marks the receipt as paid once the ledger has the trip, which is a moment after it ends. */
async function refreshPayment() {
  const { trip, paid } = ride;
  if (trip?.state !== "COMPLETED" || paid) return;
  const { payments } = await call("GET", "/v1/payments");
  ride.paid = payments.some((payment) => payment.trip_id === ride.trip?.trip_id);
  render();
}

/** Reads what the stream cannot tell on connecting: the end of a trip that was missed. */
async function catchUp() {
  const id = ride.trip?.trip_id ?? lastTrip.get();
  if (!id) return;
  try {
    const trip = await retrying(() => call("GET", `/v1/trips/${id}`));
    if (lastTrip.get() === id || ride.trip?.trip_id === id) showTrip(trip, !ride.trip && !ride.pickup);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (lastTrip.get() === id) lastTrip.set(null); // it is no longer this user's, or no longer kept
    if (ride.trip?.trip_id === id) startOver({ lost: ride.trip });
    render();
  }
}

/** Runs an action with the buttons disabled, and shows its failure in the panel. */
export async function act(action) {
  const state = ride.trip?.state;
  busy = true;
  ride.problem = "";
  render();
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const onlyReplyLost = error.status === 0 && ride.trip?.state !== state;
    if (!onlyReplyLost) ride.problem = error.message;
  } finally {
    busy = false;
    render();
  }
}

/**
 * Starts the panel for a role, which has describe(ride), hasPart(trip) and the actions of the buttons
 * that are not a step of the trip. It calls changed with what the map should show.
 */
export function startPanel(role, changed) {
  [side, onChange] = [role, changed];
  for (const button of $("#actions").children) {
    const takeStep = async () => showTrip(await call("POST", `/v1/trips/${ride.trip.trip_id}/${button.id}`));
    // The second click of a double click would land on the next step's button.
    button.onclick = (event) => event.detail < 2 && act(side.actions[button.id] ?? takeStep);
  }
  $("#why").open = innerWidth > 720;
  render();
  checkPayment = keepFresh(refreshPayment, 1000);
  listen(user, "/v1/updates", { open: catchUp, trip: showTrip });
}
