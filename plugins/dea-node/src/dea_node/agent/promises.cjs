// Reads what promises know: who awaits the running call, and what an `await` would give.
"use strict";

const { runJobs, types } = require("host");
const { internals } = require("internals.cjs");

Error.stackTraceLimit = 200;
Error.prepareStackTrace = (_, sites) => sites;

class Pending extends Error {}

/** The calls that await the running one, innermost first. V8 finds them at no cost to the program. */
function awaiting() {
  const sites = new Error().stack;
  return (Array.isArray(sites) ? sites : [])
    .filter((it) => it.isAsync() && it.getScriptNameOrSourceURL())
    .map((it) => ({
      url: it.getScriptNameOrSourceURL(),
      line: it.getLineNumber(),
      column: it.getColumnNumber(),
      name: it.getFunctionName() ?? "",
    }));
}

/** Stands for `await` at a stop, where the event loop cannot turn. Inside a promise's job, no other job can run. */
function settled(value) {
  if (typeof value?.then !== "function") return value;
  const promise = types.isPromise(value) ? value : Promise.resolve(value);
  const state = () => internals(promise).get("[[PromiseState]]");
  promise.then(undefined, () => {}); // else its rejection would end the program
  if (state() === "pending") runJobs();
  if (state() === "pending") {
    this.awaited = promise;
    throw new Pending("The promise cannot settle while the program is stopped");
  }
  const result = internals(promise).get("[[PromiseResult]]");
  if (state() === "rejected") throw result;
  return result;
}

module.exports = { awaiting, settled };
