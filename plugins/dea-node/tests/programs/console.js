const fs = require("node:fs");
const tty = require("node:tty");

const never = new Int32Array(new SharedArrayBuffer(4));

// It blocks in Atomics.wait, since V8 cannot pause inside a system call. `lines` is there to be looked at.
function readLine(lines) {
  const [byte, { fd }] = [Buffer.alloc(1), process.stdin]; // which makes stdin non-blocking
  let line = "";
  while (!line.endsWith("\n")) {
    try {
      if (!fs.readSync(fd, byte)) break;
      line += byte;
    } catch {
      Atomics.wait(never, 0, 0, 20);
    }
  }
  return line;
}

function main() {
  for (const argument of process.argv.slice(2)) console.log(`arg [${argument}]`);
  console.log(`env [${process.env.DEA_SAMPLE ?? "unset"}]`);
  console.log(`cwd [${process.cwd()}]`);
  console.log(`tty [${Number(tty.isatty(0))}]`);
  console.error("complaint");
  let lines = 0;
  while (true) {
    process.stdout.write("name? ");
    const line = readLine(lines); // @read
    if (!line) break;
    lines += 1; // @count
    process.stdout.write(`hello ${line}`);
  }
  process.exit(lines);
}

main();
