const fs = require("node:fs");
const tty = require("node:tty");
const threads = require("node:worker_threads");

const never = new Int32Array(new SharedArrayBuffer(4));

// Windows has no read that does not block, so there a worker does the reading.
function startReader() {
  const { port1, port2 } = new threads.MessageChannel();
  const code = `
    const [byte, port] = [Buffer.alloc(1), require("node:worker_threads").workerData];
    while (require("node:fs").readSync(0, byte)) port.postMessage(byte[0]);
    port.postMessage(-1);`;
  new threads.Worker(code, { eval: true, workerData: port2, transferList: [port2] });
  return (byte) => {
    const { message } = threads.receiveMessageOnPort(port1); // which throws while there is none
    byte[0] = message;
    return message >= 0;
  };
}

// Asking for process.stdin makes it non-blocking.
const readByte = process.platform === "win32" ? startReader() : (byte) => fs.readSync(process.stdin.fd, byte);

// It blocks in Atomics.wait, since V8 cannot pause inside a system call. `lines` is there to be looked at.
function readLine(lines) {
  const byte = Buffer.alloc(1);
  let line = "";
  while (!line.endsWith("\n")) {
    try {
      if (!readByte(byte)) break;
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
