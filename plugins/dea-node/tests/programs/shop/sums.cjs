const assert = require("node:assert");
const { spawnSync } = require("node:child_process");
const { describe, it } = globalThis.it ? globalThis : require("node:test");

describe("sums", () => {
  it("refuse", () => {
    assert.throws(() => assert.fail("meant"));
    assert.equal(spawnSync(process.execPath, [`${__dirname}/crashes.cjs`]).status, 1);
  });

  it("add", async () => {
    const sum = 1 + 1;
    await new Promise((resolve) => setTimeout(resolve, 1));
    assert.strictEqual(sum, 3);
  });
});
