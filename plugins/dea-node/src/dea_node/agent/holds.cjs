// Pauses the thread between the compiling and the running of a script that may need a breakpoint.
//
// dea hears of a script only while that already runs, and V8's own pause before a script misses CommonJS modules.
// A session on the thread itself hears of it during the compiling, and the pause that it asks for comes right after.
"use strict";

const { Session, decode } = require("host");
const { cacheScripts } = require("jest.cjs");

let session, wanted;
let held = false;
/** The hashes of the libraries that it has paused for. A breakpoint in one holds in each copy of it. */
const seen = new Set();

function concerns({ url, sourceMapURL, scriptId, hash, scriptLanguage }) {
  if (scriptLanguage === "WebAssembly") return false; // a pause there may find no JavaScript frame, and V8 would crash
  if (wanted.runners.test(url)) return !seen.has(hash) && seen.add(hash);
  if (wanted.files.some((name) => url.includes(name))) return true;
  if (!url || /^(node|dea):|node_modules/.test(url)) return false;
  if (wanted.all && (sourceMapURL || /^(file:|\/|\w:)/.test(url))) return true;
  const [, base64] = /^data:.*?;base64,(.*)/.exec(sourceMapURL) ?? [];
  if (sourceMapURL && !base64 && (wanted.files.length || wanted.words.length)) return true;
  const map = base64 ? decode(base64) : "";
  if (wanted.files.some((name) => map.includes(name))) return true;
  const text = wanted.words.length ? map + sourceOf(scriptId) : "";
  return wanted.words.some((word) => text.includes(word));
}

function sourceOf(scriptId) {
  let text = "";
  session.post("Debugger.getScriptSource", { scriptId }, (_, result) => (text = result?.scriptSource ?? ""));
  return text;
}

/**
 * Says which scripts to pause for: those that are or come from one of the `files`, the user's that hold one of the
 * `words`, or `all` of the user's; and those whose URL matches `runners`. With null, it stops listening.
 */
function holdFor(scripts) {
  wanted = scripts && { ...scripts, runners: new RegExp(scripts.runners) };
  if (!wanted) session = session?.disconnect();
  if (!wanted || session) return;
  session = new Session();
  session.connect();
  session.post("Debugger.enable", { maxScriptsCacheSize: 0 });
  session.post("Debugger.setSkipAllPauses", { skip: true });
  session.on("Debugger.scriptParsed", ({ params }) => {
    if (/jest-runtime.build.index\.js$/.test(params.url)) cacheScripts();
    if (!concerns(params)) return;
    held = true;
    session.post("Debugger.pause");
  });
}

/** Whether it has asked for a pause since this was last called. */
function takeHold() {
  const was = held;
  held = false;
  return was;
}

module.exports = { holdFor, takeHold };
