"""What dea adds to a TypeScript test suite in which nothing stops."""

import json
import os
import subprocess
import time
from pathlib import Path

from benchmarks.servers import Dea
from benchmarks.workloads import Workload

COMMANDS = {"vitest": "vitest run --globals", "jest": "jest"}
FILES, TESTS = 10, 20
SOURCE = """export function total(prices: number[]): number {
  if (prices.some((price) => price < 0)) throw new RangeError("negative");
  return prices.reduce((sum, price) => sum + price, 0);
}
export const unused = (): number => {
  return 0;
};
"""


def typescript_suites(subjects, folder):
    """Every test file loads the file with the breakpoint, and one test in ten expects a throw."""
    packages = Path(os.environ.get("DEA_TEST_NPM", "."), "node_modules").resolve()
    if "node" not in subjects or not (packages / "vitest").is_dir():
        return
    home = folder("suites")
    (home / "node_modules").symlink_to(packages)
    (home / "tsconfig.json").write_text(json.dumps({"compilerOptions": {"target": "es2020", "types": []}}))
    (home / "sums.ts").write_text(SOURCE)
    for file in range(FILES):
        checks = (f"total([{n}, 1])).toBe({n + 1})" if n % 10 else "() => total([-1])).toThrow()" for n in range(TESTS))
        tests = "".join(f"test('{n}', () => expect({check});\n" for n, check in enumerate(checks))
        (home / f"{file}.test.ts").write_text(f"import {{ total }} from './sums';\n{tests}")
    jest = {"transform": {"\\.ts$": ["ts-jest", {"diagnostics": False}]}}
    for runner, command in COMMANDS.items():
        (home / "package.json").write_text(json.dumps({"scripts": {"test": command}, "jest": jest}))
        with Dea(Workload("", home / "sums.ts", home / "sums.ts", 0, "", 0), "node") as dea:
            for run in range(6):
                started = time.perf_counter()
                subprocess.run(["npm", "test"], cwd=home, check=True, capture_output=True)
                between = time.perf_counter()
                end = dea.call("session_start", command="npm test", breakpoints=["sums.ts:6"], timeout=600)
                assert json.loads(end)["warn"] == ["bp 1 was never reached"]
                if run:  # the first fills the runner's caches
                    yield f"a {runner} suite ms", "dea node", 1000 * (time.perf_counter() - between)
                    yield f"a {runner} suite ms", "bare", 1000 * (between - started)
