// Installs the agent in a thread. dea sends this file as an expression, so the thread need not be on its machine.
//
// The agent's files run in a context of their own, where they never call a built-in that the program has stubbed.
(function install(require, files) {
  "use strict";

  const { inspect, types } = require("node:util");
  const { compileFunction, createContext, runInThisContext } = require("node:vm");
  const { createRequire, isBuiltin, _cache: moduleCache } = require("node:module");

  const parsingContext = createContext(Object.create(null));
  const loaded = {
    /** What those files may use of Node and of the program's context, as it was before the program began. */
    host: {
      Session: require("node:inspector").Session,
      builtinModule: require,
      clearTimeout: require("node:timers").clearTimeout,
      decode: (base64) => require("node:buffer").Buffer.from(base64, "base64").latin1Slice(),
      globalObject: globalThis,
      inspect,
      isBuiltin,
      moduleCache,
      moduleLoadList: process.moduleLoadList,
      require: (name) => createRequire(`${process.cwd()}/`)(name),
      runJobs: process._tickCallback,
      types: { ...types },
      vm: require("node:vm"),
    },
  };

  function load(name) {
    if (!loaded[name]) {
      const module = {};
      compileFunction(files[name], ["require", "module"], { filename: `dea:${name}`, parsingContext })(load, module);
      loaded[name] = module.exports;
    }
    return loaded[name];
  }

  const relay = process[Symbol.for("dea.relay")];
  delete process[Symbol.for("dea.relay")];
  const { setImmediate } = require("node:timers");
  const agent = {
    ...load("values.cjs"),
    interruptibly: relay?.interruptibly,
    kill: () => process.kill(process.pid, "SIGKILL"),
    leave,
    /** V8 pauses only in JavaScript. This gives it some, when the thread is waiting for an event. */
    wake: () => void setImmediate(() => {}),
  };
  // A lexical global is no property of `globalThis`, so the program cannot come across it.
  const declaration = typeof $dea === "undefined" ? "let $dea;" : "";
  runInThisContext(`${declaration} (agent) => { $dea = agent }`, "dea:declaration")(agent);

  const emit = process.emit;
  function watchedEmit(event, ...details) {
    const fatal = event === "uncaughtException" || event === "unhandledRejection";
    if (fatal && !process.listenerCount(event) && !process.listenerCount("uncaughtException")) dying(details[0]);
    const heard = emit.call(this, event, ...details);
    if (event === "exit") relay?.leave();
    return heard;
  }
  Object.defineProperty(process, "emit", { configurable: true, writable: true, value: watchedEmit });

  function leave() {
    agent.holdFor(null);
    if (process.emit === watchedEmit) process.emit = emit;
  }

  // V8 has to predict that nothing will catch an exception. This is the stop for those that it misjudged,
  // and for a rejection that a caller might still have handled.
  function dying(error) {
    debugger;
    return error;
  }

  return agent;
})
