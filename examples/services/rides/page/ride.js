// The rider's side: two places, a quote and the trip.

import { call } from "./account.js";
import { act, duration, isOver, render, ride, showTrip, startOver } from "./panel.js";

const STATES = {
  MATCHING: { title: "Finding your driver", hint: "Offering the ride to whoever can arrive first.", buttons: ["cancel"], searching: true },
  ACCEPTED: { title: "Your driver is coming", hint: "The route follows live road speeds.", buttons: ["cancel"] },
  ARRIVED: { title: "Your driver is here", hint: "Meet them at the pickup.", buttons: ["cancel"] },
  ON_TRIP: { title: "On the way", hint: "The route follows live road speeds." },
  COMPLETED: { title: "You have arrived", hint: "Here is your receipt.", buttons: ["again"] },
  CANCELLED: { title: "Ride cancelled", hint: "You were not charged.", buttons: ["again"] },
  NO_DRIVER: { title: "No driver was free", hint: "You were not charged. Try again in a moment.", buttons: ["again"] },
};

export function describe({ pickup, dropoff, quote, trip }) {
  if (!trip) {
    if (!pickup) return { title: "Where are you?", hint: "Pick a pickup point on the map." };
    if (!dropoff) return { title: "Where to?", hint: "Now pick where to be dropped off.", buttons: ["reset"] };
    return { title: "Your ride", hint: quote ? "Pick again to move the dropoff." : "Working out the fare…", buttons: [quote && "request", "reset"] };
  }
  const view = { ...STATES[trip.state], car: trip.driver?.location, eta: trip.eta_seconds && duration(trip.eta_seconds) };
  if (trip.state !== "CANCELLED") view.driver = trip.driver;
  if (trip.matching_again) Object.assign(view, { title: "Finding another driver", hint: "Your driver can no longer come. Your fare stays the same." });
  if (trip.ended_early) {
    view.title = "Your ride ended early";
    view.hint = `Your driver went offline. ${trip.state === "COMPLETED" ? "You pay only for the part that was driven." : "You were not charged."}`;
  }
  return view;
}

export const hasPart = () => true;

async function getQuote(dropoff) {
  const planned = Object.assign(ride, { dropoff, quote: null });
  render();
  try {
    planned.quote = await call("POST", "/v1/quotes", { pickup: planned.pickup, dropoff });
  } finally {
    if (!planned.quote) planned.dropoff = null;
  }
}

async function request() {
  const { pickup, dropoff, quote } = ride;
  try {
    showTrip(await call("POST", "/v1/trips", { pickup, dropoff, quote_id: quote.quote_id }), true);
  } catch (error) {
    if (error.field !== "quote_id") throw error;
    await getQuote(dropoff);
    ride.problem = "That quote had expired. Here is the fare now.";
  }
}

export const actions = { request, reset: startOver, again: startOver };

const riding = () => ride.trip && !isOver(ride.trip);

/** Takes the road nearest to a place as the pickup, or else as the dropoff. */
export const pick = (findRoad) => riding() || act(async () => {
  const place = await findRoad();
  if (riding()) return; // another tab has just asked for a ride
  if (ride.pickup) await getQuote(place);
  else startOver({ pickup: place });
});
