// Node's inspector over its own WebSocket, on loopback. Each line of input is a request.
import { spawn } from "node:child_process";
import { EventEmitter, on, once } from "node:events";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const child = spawn(process.argv[2], ["--inspect-brk=127.0.0.1:0", process.argv[3]]);
let url;
for await (const [text] of on(child.stderr, "data")) if ((url = /ws:\S+/.exec(text))) break;
const socket = new WebSocket(url[0]), news = new EventEmitter();
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  news.emit(String(message.id ?? message.method), message.result ?? message.params);
};
await once(socket, "open");

let id = 0, top;
async function ask(method, params) {
  socket.send(JSON.stringify({ id: ++id, method, params }));
  return (await once(news, String(id)))[0];
}

async function move(method) {
  const [[pause]] = await Promise.all([once(news, "Debugger.paused"), ask(method)]);
  top = pause.callFrames[0];
  const scopes = top.scopeChain.filter((scope) => ["local", "block"].includes(scope.type));
  const read = ({ object }) => ask("Runtime.getProperties", { objectId: object.objectId, generatePreview: true });
  return [top.location, await Promise.all(scopes.map(read))];
}

const requests = {
  async start(file, line, condition) {
    await ask("Debugger.enable");
    await move("Runtime.runIfWaitingForDebugger");
    await ask("Debugger.setBreakpointByUrl", { url: pathToFileURL(file).href, lineNumber: line - 1, condition });
    return move("Debugger.resume");
  },
  evaluate: (expression) => ask("Debugger.evaluateOnCallFrame", { callFrameId: top.callFrameId, expression }),
  step: () => move("Debugger.stepOver"),
};
process.stdout.write("(dbg) ");
for await (const line of createInterface(process.stdin)) {
  const [name, ...rest] = JSON.parse(line);
  process.stdout.write(JSON.stringify(await requests[name](...rest)) + "(dbg) ");
}
