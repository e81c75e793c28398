const { Worker, isMainThread, workerData } = require("node:worker_threads");

function work(worker, gate) {
  Atomics.add(gate, 0, 1);
  while (Atomics.load(gate, 0) < 3) Atomics.wait(gate, 2, 0, 2);
  const share = worker * 10; // @work
  Atomics.add(gate, 1, 1); // @meet
  while (Atomics.load(gate, 1) < 3) Atomics.wait(gate, 2, 0, 2);
  return share;
}

function main() {
  const gate = new Int32Array(new SharedArrayBuffer(12));
  for (const worker of [1, 2, 3]) new Worker(__filename, { workerData: [worker, gate] });
  process.on("exit", () => console.log("joined"));
}

if (isMainThread) main();
else work(...workerData);
