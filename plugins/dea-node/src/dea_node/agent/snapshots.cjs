// Copies values for a delta, level by level and within limits. An object that is reached twice is copied once.
"use strict";

const { moduleCache } = require("host");
const { isObject, literal, own, typeOf } = require("kinds.cjs");
const { preview } = require("previews.cjs");
const { shape } = require("shapes.cjs");

const MAX_OBJECTS = 300;
const MAX_WIDTH = 1000;
const MAX_PARTS = 5000;
/** Characters that are copied of a string. The rest of it, and of a buffer, is compared by a digest. */
const MAX_TEXT = 5000;
const MAX_DIGESTED = 1 << 22;

const identities = new WeakMap();
let identified = 0;

function identity(object) {
  if (!identities.has(object)) identities.set(object, ++identified);
  return identities.get(object);
}

/** 64 bits that follow from the characters or bytes past `start`. */
function digest(units, start) {
  let [low, high] = [1, 1];
  for (let at = start, text = typeof units === "string"; at < units.length; at++) {
    low = Math.imul(low ^ (text ? units.charCodeAt(at) : units[at]), 0x9e3779b1);
    high = Math.imul(high ^ (low ^= low >>> 15), 0x85ebca77);
  }
  return `${units.length} ${low} ${high}`;
}

/** The exports of installed packages, which compare by identity as Node's own modules do. */
function packages() {
  const files = Object.keys(moduleCache).filter((file) => /[\\/]node_modules[\\/]/.test(file));
  const loaded = files.map((file) => own(moduleCache, file).value).filter(isObject);
  return new Set(loaded.map((module) => own(module, "exports")?.value));
}

/**
 * Copies each of these [name, value] pairs. A short primitive becomes [text, type, length]. Anything else becomes an
 * index into `copies`, where it has a `value`, a `stamp` that changes with whatever its `parts` do not show, and
 * `partial` if neither covers all of it.
 */
function snapshot(roots, width) {
  const [values, indices, installed] = [[], new Map(), packages()];
  let [partsLeft, unitsLeft] = [MAX_PARTS, MAX_DIGESTED];

  function refer(value) {
    const length = typeof value === "string" ? value.length : null;
    if (!isObject(value) && length <= width) return [literal(value), typeOf(value), length];
    if (!indices.has(value)) indices.set(value, values.push(value) - 1);
    return indices.get(value);
  }

  function rest(units, start) {
    if (units.length > unitsLeft) return { partial: true };
    unitsLeft -= units.length;
    return { stamp: digest(units, start) };
  }

  function copy(value, index) {
    const within = index < MAX_OBJECTS;
    if (!isObject(value)) return { value: preview(value, within ? MAX_TEXT : width), ...rest(value, 0) };
    const known = { value: preview(value, within ? width : 20), identity: identity(value) };
    const { head, read, brackets, hides, bytes, size } = shape(value);
    const unique = typeof value === "function" || installed.has(value) || head.startsWith("[Module");
    const stamp = unique ? `${head} ${known.identity}` : head;
    if (installed.has(value) || !brackets) return { ...known, stamp, parts: [] };
    if (!within) return { ...known, stamp, partial: true };
    const [parts, most] = [[], Math.min(MAX_WIDTH, partsLeft)];
    let cut = false;
    for (const part of read(0)) {
      if ((cut = parts.length >= most)) break;
      for (const side of part.key ? [part.key, part] : [part]) parts.push([side.path, refer(side.value)]);
    }
    partsLeft -= parts.length;
    if (!(cut && bytes && most === MAX_WIDTH)) return { ...known, stamp, parts, partial: cut || hides };
    return { ...known, parts, ...rest(bytes, (bytes.length / size) * most) };
  }

  const names = roots.map(([name, value]) => [name, refer(value)]);
  const copies = [];
  while (copies.length < values.length) copies.push(copy(values[copies.length], copies.length));
  return { names, copies };
}

module.exports = { snapshot };
