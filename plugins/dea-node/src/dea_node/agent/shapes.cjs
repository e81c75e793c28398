// What a value is and what it holds, found without running a getter, a proxy's trap or an iterator of the program's.
"use strict";

const { Session } = require("node:inspector");
const { isBuiltin } = require("node:module");
const { inspect, types } = require("node:util");

const own = Object.getOwnPropertyDescriptor;
const TypedArray = Object.getPrototypeOf(Uint8Array);

/** Stands for a property that is computed, and so is not read. */
const GETTER = Symbol("getter");

const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";
const quote = (text) => inspect(text, { maxStringLength: null, breakLength: Infinity });
const held = (property) => property && ("value" in property ? property.value : GETTER);

/** The constructors of a value's class and of that class's bases. */
function classes(value) {
  const found = [];
  for (let link = value; isObject(link) && !types.isProxy(link); link = Object.getPrototypeOf(link)) {
    const made = link === value ? null : own(link, "constructor")?.value;
    if (typeof made === "function" && !types.isProxy(made)) found.push(made);
  }
  return found;
}

function nameOf(made) {
  const name = own(made, "name")?.value;
  return typeof name === "string" ? name : "";
}

function typeOf(value) {
  if (!isObject(value)) return value === null ? "null" : typeof value;
  return types.isProxy(value) ? "Proxy" : classes(value).map(nameOf).find(Boolean) || "Object";
}

const builtins = new WeakMap();
let builtinsSeen = 0;

function builtinName(value) {
  for (const entry of process.moduleLoadList.slice(builtinsSeen)) {
    const name = entry.replace("NativeModule ", "");
    if (isBuiltin(name)) builtins.set(require(name), name);
    builtinsSeen++;
  }
  return builtins.get(value);
}

/** The text of a value that is shown without parts; undefined for any other. */
function atom(value) {
  if (value === GETTER) return "[Getter]";
  if (!isObject(value)) return inspect(value);
  if (types.isProxy(value)) return "[Proxy]";
  if (typeof value === "function") return `[Function ${nameOf(value) || "(anonymous)"}]`;
  if (types.isModuleNamespaceObject(value)) return "[Module]";
  if (builtinName(value)) return `[Module ${builtinName(value)}]`;
  if (types.isDate(value)) return inspect(new Date(Date.prototype.getTime.call(value)));
  if (types.isRegExp(value)) return inspect(new RegExp(value));
  if (types.isPromise(value)) return inspect(value, { depth: 1, customInspect: false }).replace(/,?\s*\n\s*/g, " ");
  return undefined;
}

/** How many parts a value has, and `read`, which yields those from an index on as [path suffix, label, value]. */
function shape(value) {
  if (Array.isArray(value) || types.isTypedArray(value)) {
    const size = Array.isArray(value) ? value.length : own(TypedArray.prototype, "length").get.call(value);
    const read = function* (start) {
      for (let index = start; index < size; index++) yield [`[${index}]`, "", held(own(value, index))];
    };
    return { size, read, brackets: "[]" };
  }
  if (types.isMap(value) || types.isSet(value)) {
    const kind = types.isMap(value) ? Map : Set;
    const read = function* (start) {
      let index = -1;
      for (const [key, part] of kind.prototype.entries.call(value)) {
        if (++index >= start) yield kind === Map ? entry(key, part, index) : [position(index), "", part];
      }
    };
    return { size: own(kind.prototype, "size").get.call(value), read, brackets: "{}" };
  }
  const keys = Object.keys(value);
  if (types.isNativeError(value) && !keys.includes("message") && own(value, "message")) keys.unshift("message");
  const secrets = privateFields(value);
  const read = function* (start) {
    for (const key of keys.slice(start)) yield field(key, held(own(value, key)));
    for (const [key, part] of secrets.slice(Math.max(0, start - keys.length))) yield [`.${key}`, `${key}: `, part];
  };
  return { size: keys.length + secrets.length, read, brackets: "{}", record: true };
}

/** `$` stands for the path of the container, where a suffix will not do. */
const position = (index) => `[...$.values()][${index}]`;

function entry(key, part, index) {
  if (isObject(key) || typeof key === "symbol") return [position(index), `[${typeOf(key)}] => `, part];
  return [`.get(${quote(key)})`, `${quote(key)} => `, part];
}

function field(key, part) {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? [`.${key}`, `${key}: `, part] : [`[${quote(key)}]`, `${quote(key)}: `, part];
}

const secretive = new WeakMap();
const exchange = { subject: null, fields: [] };

/** JavaScript cannot list `#fields`. The inspector can, and on its own thread it answers at once. */
function privateFields(value) {
  const declares = (made) => {
    if (!secretive.has(made)) secretive.set(made, /^class\b[^]*#[\w$]/.test(Function.prototype.toString.call(made)));
    return secretive.get(made);
  };
  if (!classes(value).some(declares)) return [];
  const session = new Session();
  const ask = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => (answer = result));
    return answer;
  };
  session.connect();
  try {
    exchange.subject = value;
    const { objectId } = ask("Runtime.evaluate", { expression: "globalThis[Symbol.for('dea')].exchange.subject" }).result;
    const { privateProperties = [] } = ask("Runtime.getProperties", { objectId, ownProperties: true });
    const fields = privateProperties.filter((it) => it.value && it.value.type !== "function");
    ask("Runtime.callFunctionOn", {
      objectId,
      functionDeclaration: "(...fields) => { globalThis[Symbol.for('dea')].exchange.fields = fields }",
      arguments: fields.map((it) => it.value),
    });
    return fields.map((it, index) => [it.name, exchange.fields[index]]);
  } finally {
    Object.assign(exchange, { subject: null, fields: [] });
    session.disconnect();
  }
}

module.exports = { atom, classes, exchange, isObject, nameOf, quote, shape, typeOf };
