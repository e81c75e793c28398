const never = new Int32Array(new SharedArrayBuffer(4));

function tick(ticks) {
  return ticks + 1; // @tick
}

function spin() {
  let ticks = 0;
  let running = 1;
  console.log("spinning");
  while (running) {
    ticks = tick(ticks); // @loop
    Atomics.wait(never, 0, 0, 2);
  }
  return 7;
}

function main() {
  const result = spin(); // @spin
  console.log(result, tick(0)); // @after
}

main();
