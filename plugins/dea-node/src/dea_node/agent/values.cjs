// Defines the functions that dea calls inside the program.
"use strict";

const host = require("host");
const { holdFor, takeHold } = require("holds.cjs");
const { exchange, internals } = require("internals.cjs");
const { classes, isObject, nameOf, own, typeOf } = require("kinds.cjs");
const { preview } = require("previews.cjs");
const { awaiting, settled } = require("promises.cjs");
const { shape } = require("shapes.cjs");
const { snapshot } = require("snapshots.cjs");
const { stood, stoodWithin } = require("time.cjs");

const MAX_KEPT = 100;
const COLOUR = /\x1b\[[\d;]*m/g;
const MODULE_ARGUMENTS = ["exports", "require", "module", "__filename", "__dirname"];

let holders = [];
const failures = [];
/** The frames of exceptions, by what was thrown. They are freed with one that is an object. */
const kept = { objects: new WeakMap(), primitives: new Map() };
let keeping, reported;

const keptLike = (error) => (isObject(error) ? kept.objects : kept.primitives);

/** The fields of dea's `Value`, and a handle for its parts. */
function describe(value, width) {
  const shown = preview(value, width);
  const [first] = isObject(value) ? shape(value).read(0) : [];
  return { ...shown, handle: first ? holders.push(value) : 0 };
}

/** For a name whose declaration has not run yet, older versions of V8 give undefined, and newer ones throw. */
function lookUp(scope, name) {
  try {
    return scope[name];
  } catch {
    return undefined;
  }
}

/** Whether a function's `this` is only the global object, or a module's exports. */
function isDefaultReceiver(value) {
  const exported = Object.values(host.moduleCache).some((module) => module?.exports === value);
  return value === host.globalObject || (exported && !host.types.isProxy(value) && !Object.keys(value).length);
}

/**
 * Each name in these scopes, innermost first, with its value; and then `this`, if it is given and matters. With
 * `originals`, only the names in that count, and each is given as the source spells it. The `undeclared` are left out.
 */
function named(receiver, originals, undeclared, ...scopes) {
  const spelled = originals && new Map(Object.entries(originals));
  const [found, seen] = [new Map(), new Set()];
  for (const scope of scopes) {
    const names = Object.getOwnPropertyNames(scope);
    const unwanted = MODULE_ARGUMENTS.every((name) => names.includes(name)) ? MODULE_ARGUMENTS : ["$dea"];
    for (const name of names.filter((name) => !seen.has(name) && !unwanted.includes(name))) {
      seen.add(name);
      const original = spelled ? spelled.get(name) : name;
      if (original && !undeclared.includes(original)) found.set(original, lookUp(scope, name));
    }
  }
  return [...(receiver && !isDefaultReceiver(receiver) ? found.set("this", receiver) : found)];
}

function headline(error) {
  const isError = isObject(error) && classes(error).some((it) => nameOf(it) === "Error");
  const message = isError && !host.types.isProxy(error) && own(error, "message")?.value;
  if (typeof message !== "string") return preview(error, 200).text;
  return `${typeOf(error)}: ${message.slice(0, 4000).replace(COLOUR, "").slice(0, 2000)}`;
}

module.exports = {
  exchange,
  describe,
  headline,
  awaiting,
  holdFor,
  takeHold,
  settled,
  stood,
  stoodWithin,
  isBuiltin: host.isBuiltin,
  require: host.require,

  names: (...frame) => named(null, ...frame).map(([name]) => name),
  variables: (width, ...frame) => named(...frame).map(([name, value]) => [name, describe(value, width)]),
  snapshot: (width, ...frame) => snapshot(named(...frame), width),
  copy: (width, value) => snapshot([["", value]], width),
  /** Describes the result of an async function, which V8 may have put in its promise already. */
  outcome(value, width) {
    const slots = host.types.isPromise(value) && internals(value);
    const fulfilled = slots && slots.get("[[PromiseState]]") === "fulfilled";
    return describe(fulfilled ? slots.get("[[PromiseResult]]") : value, width);
  },
  resultOf: (promise) => internals(promise).get("[[PromiseResult]]"),

  parts(handle, start, count, width) {
    const found = [];
    for (const { path, value } of shape(holders[handle - 1]).read(start)) {
      if (found.length === count) break;
      found.push([path, describe(value, width)]);
    }
    return found;
  },

  forget() {
    holders = [];
    keeping = undefined;
    takeHold();
  },

  exception(error, uncaught) {
    const code = host.types.isNativeError(error) && own(error, "code")?.value;
    const wrapped = reported && code === "ERR_UNHANDLED_REJECTION"; // as Node throws a reason that is no Error
    const again = uncaught && Boolean(reported) && (reported.error === error || wrapped);
    if (uncaught) reported = { error };
    return { text: headline(error), lineage: classes(error).map(nameOf), again };
  },

  /**
   * Begins to keep an exception's frames under a number, and gives the calls that await them. It declines if it has
   * those of an earlier throw of it.
   */
  keep(number, error) {
    if (isObject(error) && kept.objects.has(error)) return null;
    keptLike(error).set(error, (keeping = { number, objects: [] }));
    if (kept.primitives.size > MAX_KEPT) kept.primitives.delete(kept.primitives.keys().next().value);
    return awaiting();
  },
  keepMore: (...objects) => void keeping.objects.push(...objects),
  keptFor: (error) => (keeping = keptLike(error).get(error))?.number,
  kept: (index) => keeping.objects[index],

  /** Evaluates code as in a frame that has unwound, given its context's `Function`, its `this` and its scopes. */
  evaluateIn(Function, code, receiver, ...scopes) {
    const chain = scopes.map((_, index) => `with ($frame.scopes[${index}])`).reverse();
    const run = new Function("$frame", `${chain.join(" ")} return eval($frame.code)`);
    return Reflect.apply(run, receiver, [{ code, scopes }]);
  },

  /** Says whether a captured call is under way. While none is, a return makes no pause. */
  capture(capturing) {
    this.capturing = capturing;
  },

  /** Called by a condition that has thrown. It makes the breakpoint stop. */
  fail: (id, error) => failures.push([id, headline(error)]),
  takeFailures: () => failures.splice(0),

  syntaxError(expression) {
    try {
      new Function(`(${expression.replace(/#(?=[\w$])/g, "_")}\n)`); // a #field parses only inside its class
      return null;
    } catch (error) {
      return error.message;
    }
  },
};
