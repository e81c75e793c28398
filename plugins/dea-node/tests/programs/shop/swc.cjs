const { mkdirSync, writeFileSync } = require("node:fs");
const { transformFileSync } = require("@swc/core");

const options = { sourceMaps: "inline", module: { type: "commonjs" }, jsc: { target: "es2020" } };
mkdirSync("swc", { recursive: true });
for (const name of ["main", "order", "tax"]) {
  const { code } = transformFileSync(`${__dirname}/src/${name}.ts`, options);
  writeFileSync(`swc/${name}.js`, code);
}
