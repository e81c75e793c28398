// Stands in for V8's cache of compiled scripts, which V8 turns off under a debugger.
//
// Jest compiles a few hundred files anew for each test file, and relies on that cache to make it cheap.
"use strict";

const { vm } = require("host");

let isCaching = false;

function cacheScripts() {
  // With modules, each script is tied to its test file's `import`, and V8 does not cache it either.
  if (isCaching || vm.SourceTextModule) return;
  isCaching = true;
  const compiled = new Map();
  const Script = (vm.Script = new Proxy(vm.Script, {
    construct(target, [code, options], made) {
      const file = options?.filename;
      // V8 sets a breakpoint once more each time that its script runs, and would test its condition as often.
      const isLibrary = `${file}`.includes("node_modules");
      if (made !== Script || !isLibrary) return Reflect.construct(target, [code, options], made);
      if (compiled.get(file)?.code !== code) compiled.set(file, { code, script: new target(code, options) });
      return compiled.get(file).script;
    },
  }));
}

module.exports = { cacheScripts };
