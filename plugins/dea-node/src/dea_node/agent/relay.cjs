// A thread that carries the inspector protocol between dea and the main thread, one line of JSON a message.
"use strict";

const { Session } = require("node:inspector");
const { connect } = require("node:net");
const { parentPort, workerData } = require("node:worker_threads");
const { interrupt } = require("./interrupts.cjs");

const { socket, facts, begun, left, evaluation } = workerData;
const channel = connect(socket).setEncoding("utf8");
const session = new Session();
/** V8 announces a script each time that it runs. */
const announced = new Set();

const send = (message) => channel.write(`${JSON.stringify(message)}\n`);

function raise(flag) {
  Atomics.store(flag, 0, 1);
  Atomics.notify(flag, 0);
}

function leave() {
  session.disconnect();
  raise(left);
}

const own = {
  "Dea.begin": () => raise(begun),
  "Dea.interrupt": ({ number }) => interrupt(evaluation, number),
};

function receive({ id, method, params }) {
  if (own[method]) {
    own[method](params);
    send({ id, result: {} });
  } else if (!Atomics.load(left, 0)) {
    session.post(method, params, (error, result) => {
      send(error ? { id, error: { message: error.message } } : { id, result });
    });
  }
}

/** A process loads a great many scripts, and dea reads only these fields. */
function brief({ scriptId, url, hash, isModule, startLine, startColumn, sourceMapURL }) {
  const fields = { scriptId, url, hash, isModule, startLine, startColumn };
  return url.includes("node_modules") ? fields : { ...fields, sourceMapURL };
}

send(facts);
session.connectToMainThread();
session.on("inspectorNotification", ({ method, params }) => {
  if (method !== "Debugger.scriptParsed") send({ method, params });
  else if (params.url && !announced.has(params.scriptId)) {
    announced.add(params.scriptId);
    send({ method, params: brief(params) });
  }
});
session.on("NodeRuntime.waitingForDisconnect", leave);
parentPort.on("message", (method) => (method === "Dea.leave" ? leave() : send({ method, params: {} })));

let unfinished = "";
channel.on("data", (text) => {
  const lines = (unfinished + text).split("\n");
  unfinished = lines.pop();
  for (const line of lines) receive(JSON.parse(line));
});
// Without dea, the program runs free.
channel.on("error", () => {});
channel.on("close", () => {
  leave();
  raise(begun);
  parentPort.postMessage(null);
});
