const { spawn } = require("node:child_process");
const fs = require("node:fs");

function main() {
  const [sleep, ...time] = process.platform === "win32" ? [process.execPath, "-e", "setTimeout(Date, 6e5)"] : ["sleep", "600"];
  const child = spawn(sleep, time, { detached: true, stdio: "ignore" });
  child.unref();
  console.log(`child ${child.pid}`);
  fs.readSync(0, Buffer.alloc(1)); // @wait
}

main();
