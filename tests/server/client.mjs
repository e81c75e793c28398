// Debugs app.py with the official TypeScript client: client.mjs PACKAGES PYTHON VERSION
import { createRequire } from "node:module";

const [packages, python, version] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const { Client, SUPPORTED_PROTOCOL_VERSIONS } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const options = SUPPORTED_PROTOCOL_VERSIONS.includes(version)
  ? { supportedProtocolVersions: [version] }
  : { versionNegotiation: { mode: { pin: version } } };
const client = new Client({ name: "test", version: "1" }, options);
await client.connect(new StdioClientTransport({ command: python, args: ["-m", "dea", "serve", "--project", "."] }));
const { tools } = await client.listTools();
const stop = await client.callTool({ name: "session_start", arguments: { program: "app.py" } });
const refusal = await client.callTool({ name: "run_step", arguments: { kind: "sideways" } });
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools: tools.length, stop, refusal }));
await client.close();
