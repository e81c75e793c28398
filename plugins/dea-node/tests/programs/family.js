const { spawn } = require("node:child_process");
const fs = require("node:fs");

function main() {
  const child = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
  child.unref();
  console.log(`child ${child.pid}`);
  fs.readSync(0, Buffer.alloc(1)); // @wait
}

main();
