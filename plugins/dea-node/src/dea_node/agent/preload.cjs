// Runs ahead of the program, and holds it until dea has set its breakpoints.
"use strict";

/** Programs that only build the user's code, or start it in another process. */
const TOOLS = [
  ...["npm", "pnpm", "yarn", "corepack", "cross-env", "concurrently", "npm-run-all2?", "rimraf"],
  ...["nodemon", "tsx", "typescript", "esbuild", "@swc/cli", "@babel/cli"],
];
const TOOL = new RegExp(`/(node_modules|nodejs|corepack(/v1)?)/(${TOOLS.join("|")})/|/(yarn|pnpm)(-[\\d.]+)?\\.c?js$`);

const { env, execArgv } = process;
if (env.DEA_NODE_SOCKET && require("node:worker_threads").isMainThread) start(env.DEA_NODE_SOCKET);

function start(socket) {
  const entry = realPath(process.argv[1]);
  const at = execArgv.indexOf(__filename);
  if (at >= 0) execArgv.splice(at - 1, 2);
  else if (TOOL.test(entry.replaceAll("\\", "/")) || supervises()) {
    // Yarn puts a `node` of its own ahead of dea's on the PATH, and makes it from this.
    const wrapper = socket.replace(/[^/]*$/, "node");
    if (/yarn[^/]*$/.test(entry) && require("node:fs").existsSync(wrapper)) process.execPath = wrapper;
    return;
  }
  if (env.DEA_NODE_FOLLOW) followChildren(socket);
  else delete env.DEA_NODE_SOCKET;

  const hooked = /--(import|(experimental-)?loader)\b/.test(`${execArgv} ${env.NODE_OPTIONS}`);
  require("./join.cjs").join(socket, { entry, hooked }).untilBegun();
  // Else `return total` may be compiled into the return alone, where V8 has dropped the variables of every block.
  require("node:v8").setFlagsFromString("--no-ignition-reo");
}

/** Lets a Node child join that is given an environment of its own. */
function followChildren(socket) {
  const option = `--require ${JSON.stringify(__filename)}`;
  require("node:diagnostics_channel").subscribe("child_process", ({ process: child }) => {
    const spawn = function (options) {
      delete child.spawn;
      const pairs = options.envPairs ?? [];
      const given = pairs.find((it) => it.startsWith("NODE_OPTIONS="))?.slice("NODE_OPTIONS=".length) ?? "";
      if (options.file === process.execPath) {
        const NODE_OPTIONS = given.includes(option) ? given : `${option} ${given}`;
        const ours = { DEA_NODE_SOCKET: socket, DEA_NODE_FOLLOW: 1, NODE_OPTIONS };
        const others = pairs.filter((it) => !Object.hasOwn(ours, it.split("=", 1)[0]));
        options.envPairs = [...others, ...Object.entries(ours).map((it) => it.join("="))];
      }
      return child.spawn(options);
    };
    Object.defineProperty(child, "spawn", { configurable: true, writable: true, value: spawn });
  });
}

/** Whether this is the process of `node --test` or `node --watch` that starts the others. */
function supervises() {
  const has = (pattern) => execArgv.some((it) => pattern.test(it));
  const tests = has(/^--test$/) && !has(/test-isolation=none$/) && !env.NODE_TEST_CONTEXT;
  return tests || (has(/^--watch(-path|$)/) && !env.WATCH_REPORT_DEPENDENCIES);
}

function realPath(script) {
  try {
    return require.resolve(require("node:path").resolve(script));
  } catch {
    return "";
  }
}
