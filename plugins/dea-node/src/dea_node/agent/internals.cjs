// Reads what JavaScript cannot list: `#fields`, a proxy's target, a promise's result and a closure's variables.
//
// The inspector can, and on the program's own thread it answers at once.
"use strict";

const { Session } = require("host");

const exchange = { subject: null, found: [] };

/** An object's `#fields` and its `[[slots]]`, by name. */
function internals(value) {
  return read(value, (list, subject) => {
    const listed = list(subject);
    return [...(listed.privateProperties ?? []), ...(listed.internalProperties ?? [])];
  });
}

/** A variable that a function has captured. */
function captured(closure, name) {
  return read(closure, (list, subject) => {
    const scopes = list(subject).internalProperties.find((it) => it.name === "[[Scopes]]");
    const { result } = list(scopes.value, false);
    const closures = result.filter(({ value }) => value?.objectId && value.description !== "Global");
    return closures.flatMap(({ value }) => list(value).result).filter((it) => it.name === name);
  }).get(name);
}

/** Brings back the values of the properties that `choose` finds, starting from a value. */
function read(value, choose) {
  const session = new Session();
  const ask = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => (answer = result));
    return answer;
  };
  const list = ({ objectId }, nonIndexedPropertiesOnly = true) =>
    ask("Runtime.getProperties", { objectId, ownProperties: true, nonIndexedPropertiesOnly });
  session.connect();
  try {
    exchange.subject = value;
    const subject = ask("Runtime.evaluate", { expression: "$dea.exchange.subject" }).result;
    const fields = choose(list, subject).filter((it) => it.value);
    ask("Runtime.callFunctionOn", {
      objectId: subject.objectId,
      functionDeclaration: "(...found) => { $dea.exchange.found = found }",
      arguments: fields.map((it) => it.value),
    });
    return new Map(fields.map((it, index) => [it.name, exchange.found[index]]));
  } finally {
    Object.assign(exchange, { subject: null, found: [] });
    session.disconnect();
  }
}

module.exports = { captured, exchange, internals };
