const fs = require("node:fs");
const tty = require("node:tty");

function readLine() {
  const byte = Buffer.alloc(1);
  let line = "";
  while (!line.endsWith("\n") && fs.readSync(0, byte)) line += byte;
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
    const line = readLine(); // @read
    if (!line) break;
    lines += 1; // @count
    process.stdout.write(`hello ${line}`);
  }
  process.exit(lines);
}

main();
