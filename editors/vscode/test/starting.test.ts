/** Which server starts, and when none must. */
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { findLauncher } from "../src/launcher";
import { isClinkers } from "../src/recognise";
import { ROOT, Workbench } from "./workbench";

const INSTALLED = join(ROOT, ".venv/bin/clinker-lsp");

/** A `clinker-lsp` that notes each command it is given, and then runs `script`. */
function spy(t: TestContext, script: string) {
  const folder = mkdtempSync(join(tmpdir(), "clinker-spy-"));
  const [path, log] = [join(folder, "clinker-lsp"), join(folder, "log")];
  writeFileSync(path, `#!/bin/sh\necho "$1" >> '${log}'\n${script}\n`, { mode: 0o755 });
  t.after(() => rmSync(folder, { recursive: true }));
  return { folder, path, calls: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []) };
}

test("other YAML does not start the server", () => {
  const claims = (text: string) =>
    isClinkers({ languageId: "yaml", fileName: "any.yaml", getText: () => text });
  assert.ok(!claims("pipeline:\n  processors: []\n"));
  assert.ok(!claims("kind: Cluster\nnodes:\n  - role: worker\n"));
  assert.ok(claims("nodes:\n  - type: source\n"));
  assert.ok(claims("pipeline: {name: [\nnodes:\n"));
});

test("without a usable Python, the advice is to install one", async () => {
  const paths = { serverPath: "", pythonPath: "/bin/false", extensionPath: "." };
  await assert.rejects(
    findLauncher(paths, () => {}),
    /Install Python 3\.11/,
  );
});

test("a wrong server path gets one message, and a right one mends it", (t) => {
  const wrong = spy(t, "exit 1");
  return Workbench.with({ settings: { "clinker.serverPath": wrong.path } }, async (workbench) => {
    const messages = workbench.page.locator(".notification-list-item-message");
    await workbench.open("backfill.yaml");
    await messages.getByText("Install clinker-lsp").waitFor();

    await workbench.command("Clinker: Show Preview");
    await workbench.panel.getByText("the server is not running").waitFor();
    assert.equal(await messages.count(), 1);
    assert.deepEqual(wrong.calls(), ["--version"]);

    workbench.configure({ "clinker.serverPath": INSTALLED });
    await workbench.panel.getByRole("option", { name: "fill_gaps" }).waitFor();
  });
});

test("an installed server is preferred, and waits until the workspace is trusted", (t) => {
  const installed = spy(t, `exec '${INSTALLED}' "$@"`);
  return Workbench.with(
    { untrusted: true, path: `${installed.folder}:${process.env.PATH}` },
    async (workbench) => {
      const { page } = workbench;
      await page.getByRole("button", { name: "No, I don't trust" }).click();
      await workbench.open("backfill.yaml");
      await workbench.command("Clinker: Show Preview");
      await workbench.panel.getByText("the workspace is not trusted").waitFor();
      assert.deepEqual(installed.calls(), []);

      await workbench.command("Workspaces: Manage Workspace Trust");
      await page
        .getByRole("button", { name: /^Trust\b/ })
        .first()
        .click();
      // The hints arrive in the editor behind the dialog.
      await workbench.line("8 → 10 rows").waitFor();
      assert.deepEqual(installed.calls(), ["--version", "serve"]);
    },
  );
});
