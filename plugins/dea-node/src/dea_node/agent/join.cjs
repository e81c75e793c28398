// Connects a process to dea.
//
// `--inspect` would open a port to every user of the machine, write to the program's stderr, and make each
// forked child wait for a debugger. So a thread relays the same protocol over dea's private socket instead.
"use strict";

const { Worker } = require("node:worker_threads");
const { interruptibly } = require("./interrupts.cjs");

/** Starts that thread. It tells dea the `facts` first. */
function join(socket, facts) {
  const [begun, left, evaluation] = [0, 1, 2].map(() => new Int32Array(new SharedArrayBuffer(4)));
  const relay = new Worker(`${__dirname}/relay.cjs`, {
    workerData: { socket, facts, begun, left, evaluation },
    execArgv: [],
    env: {},
    stdout: true,
    stderr: true,
  });
  // It does not end by itself: Node aborts if it is gone before this thread has closed its session.
  relay.once("message", () => relay.terminate());
  relay.unref();

  require("node:diagnostics_channel").subscribe("child_process", ({ process: child }) => {
    child.once("spawn", () => /\bnode(js|\.exe)?$/.test(child.spawnfile) && relay.postMessage("Dea.forked"));
  });

  // In short waits: V8 can sleep through a request from the relay that comes just as a wait begins.
  const until = (flag, turns) => {
    while (!Atomics.load(flag, 0) && turns--) Atomics.wait(flag, 0, 0, 20);
  };
  process[Symbol.for("dea.relay")] = {
    // On Windows, the signal would end the process.
    interruptibly: process.platform === "win32" ? undefined : interruptibly.bind(null, evaluation),
    /** With a session still open, Node would say on stderr that it waits for the debugger. */
    leave() {
      relay.postMessage("Dea.leave");
      until(left, 100);
    },
  };
  return { untilBegun: () => until(begun, Infinity) };
}

module.exports = { join };
