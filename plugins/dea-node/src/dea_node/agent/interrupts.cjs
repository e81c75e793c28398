// Lets the relay thread interrupt an evaluation in the main thread.
//
// Node dispatches no inspector message during another, so `Runtime.terminateExecution` would come only afterwards,
// and end the next evaluation. `vm` ends a script on SIGINT, though. That signal would kill the program at any other
// time, so the threads agree through one shared cell: N while evaluation N runs, and -N once it is to end.
"use strict";

const { runInThisContext } = require("node:vm");

const { exchange } = Atomics;

/** In the main thread: calls `evaluate` as evaluation `number`. */
function interruptibly(cell, number, evaluate) {
  $dea.run = () => {
    if (exchange(cell, 0, number) === -number) return undefined;
    try {
      return evaluate();
    } finally {
      if (exchange(cell, 0, 0) === -number) for (;;); // the signal is on its way, and has to arrive in here
    }
  };
  return runInThisContext("$dea.run()", { filename: "dea:evaluation", breakOnSigint: true, displayErrors: false });
}

/** In the relay thread: ends that evaluation, whether it is running or yet to begin. */
function interrupt(cell, number) {
  if (exchange(cell, 0, -number) === number) process.kill(process.pid, "SIGINT");
}

module.exports = { interrupt, interruptibly };
