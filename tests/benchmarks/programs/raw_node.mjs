// Node's inspector from a worker of the program itself, which spares the WebSocket its 40 ms waits for acknowledgements.
// Each line of input is a request.
import { once } from "node:events";
import { createReadStream, writeSync } from "node:fs";
import { Session } from "node:inspector/promises";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

async function serve() {
  const session = new Session();
  session.connectToMainThread();
  let top;

  async function look(begin) {
    const [[{ params }]] = await Promise.all([once(session, "Debugger.paused"), begin()]);
    top = params.callFrames[0];
    const scopes = top.scopeChain.filter((scope) => ["local", "block"].includes(scope.type));
    const read = ({ object }) => session.post("Runtime.getProperties", { objectId: object.objectId, generatePreview: true });
    return [top.location, await Promise.all(scopes.map(read))];
  }

  const requests = {
    async start(file, line, condition) {
      await session.post("Debugger.enable");
      await session.post("Debugger.setBreakpointByUrl", { url: pathToFileURL(file).href, lineNumber: line - 1, condition });
      return look(() => parentPort.postMessage("run"));
    },
    evaluate: (expression) => session.post("Debugger.evaluateOnCallFrame", { callFrameId: top.callFrameId, expression }),
    step: () => look(() => session.post("Debugger.stepOver")),
  };
  writeSync(1, "(dbg) ");
  for await (const line of createInterface(createReadStream("", { fd: 0 }))) {
    const [name, ...rest] = JSON.parse(line);
    writeSync(1, JSON.stringify(await requests[name](...rest)) + "(dbg) ");
  }
}

if (isMainThread) {
  await once(new Worker(new URL(import.meta.url)), "message");
  await import(pathToFileURL(process.argv[2]));
} else {
  await serve();
}
