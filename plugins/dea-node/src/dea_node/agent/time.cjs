// Keeps the time that a test stood at a stop from counting against its timeout.
"use strict";

const { clearTimeout } = require("host");
const { captured } = require("internals.cjs");

/** When each stop ended, and how long it was, in milliseconds. */
const stops = [];
let timerLists;

/** Puts off each of Node's timers. Node looks at when a timer began before it fires that. */
function stood(duration) {
  stops.push({ end: Date.now(), duration });
  timerLists ??= captured(clearTimeout, "timerListMap") ?? {};
  for (const list of Object.values(timerLists)) {
    for (let timer = list._idleNext; timer && timer !== list; timer = timer._idleNext) timer._idleStart += duration;
  }
}

/** How much of the last so many milliseconds was spent at stops. */
function stoodWithin(elapsed) {
  const since = Date.now() - elapsed;
  return stops.reduce((sum, { end, duration }) => sum + Math.max(0, Math.min(duration, end - since)), 0);
}

module.exports = { stood, stoodWithin };
