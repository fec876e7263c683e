/** Finding a Python, on imitations of macOS and Windows. */
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { type TestContext, test } from "node:test";
import { findLauncher } from "../src/launcher";
import { installedPythons, type System } from "../src/programs";

const NEW = "echo clinker-lsp 1.0";
const OLD = "exit 1";
const NO_SETTINGS = { serverPath: "", pythonPath: "", extensionPath: "." };

/** A system with these scripts as its programs. */
function imitate(t: TestContext, platform: System["platform"], path: string[], programs: object): System {
  const root = mkdtempSync(join(tmpdir(), "clinker-system-"));
  t.after(() => rmSync(root, { recursive: true }));
  for (const [name, script] of Object.entries(programs)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  const env = {
    PATH: [".", ...path.map((folder) => join(root, folder))].join(delimiter),
    LOCALAPPDATA: join(root, "home/Local"),
    SystemRoot: join(root, "Windows"),
  };
  return { platform, env, home: join(root, "home"), root };
}

async function chosen(system: System): Promise<string> {
  return relative(system.root, (await findLauncher(NO_SETTINGS, () => {}, system)).command);
}

test("on macOS with a dock's PATH, Apple's stub is never run", async (t) => {
  const programs = [
    "opt/homebrew/bin/python3",
    "Library/Frameworks/Python.framework/Versions/3.12/bin/python3",
    "Library/Frameworks/Python.framework/Versions/3.9/bin/python3",
    "home/.local/share/uv/python/cpython-3.13.1-macos-aarch64-none/bin/python3.13",
    "home/.pyenv/versions/3.11.7/bin/python",
    "home/miniforge3/bin/python",
  ];
  const others = { "usr/bin/python3": NEW, "opt/homebrew/bin/python3-config": NEW };
  const scripts = Object.fromEntries(programs.map((name) => [name, name.includes("pyenv") ? NEW : OLD]));
  const system = imitate(t, "darwin", ["usr/bin/", "bin"], { ...scripts, ...others });
  assert.deepEqual(
    installedPythons(system).map((path) => relative(system.root, path)),
    programs,
  );
  assert.equal(await chosen(system), "home/.pyenv/versions/3.11.7/bin/python");
  assert.equal(await chosen({ ...system, platform: "linux" }), "usr/bin/python3");
});

test("with only an old Python, the advice is to install a new one", async (t) => {
  const system = imitate(t, "darwin", [], { "Library/Developer/CommandLineTools/usr/bin/python3": OLD });
  await assert.rejects(chosen(system), /needs Python 3\.11 or newer/);
});

for (const python of ["home/Local/Programs/Python/Python312/python.exe", "Windows/py.exe"]) {
  test(`on Windows, ${python} is found past the Store's stub`, async (t) => {
    const store = "home/Local/Microsoft/WindowsApps";
    const programs = { [`${store}/python.exe`]: OLD, [`${store}/python`]: NEW, [python]: NEW };
    assert.equal(await chosen(imitate(t, "win32", [store], programs)), python);
  });
}
