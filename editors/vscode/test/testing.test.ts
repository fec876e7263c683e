/** Fixture tests in the Testing view, with the server that is inside the extension. */
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Workbench } from "./workbench";

test("a test is created, fails with a diff, is accepted and shows its coverage", (t) => {
  const outside = mkdtempSync(join(tmpdir(), "clinker-data-"));
  t.after(() => rmSync(outside, { recursive: true }));
  return Workbench.with({ settings: { "clinker.allowRead": [outside] } }, async (workbench) => {
    const { page } = workbench;
    const data = join(workbench.workspace, "data/leases.csv");
    renameSync(data, join(outside, "leases.csv"));
    symlinkSync(join(outside, "leases.csv"), data);
    const row = (state: string) =>
      page.locator(".test-explorer").getByRole("treeitem", { name: `backfill (${state})` });
    const stored = join(workbench.workspace, "backfill.tests/extracted/expected/to_review.jsonl");

    await workbench.open("backfill.yaml");
    await workbench.command("Clinker: Run Tests");
    await page.locator(".quick-input-list").getByText("Extract a small test").click();
    await page.getByText("Its files hold real data").first().waitFor();
    assert.match(readFileSync(stored, "utf8"), /"rent": 0/);

    await workbench.replace('rent: "0"', 'rent: "1"');
    await workbench.command("Clinker: Run Tests");
    await page.getByText("to_review.jsonl: 1 changed (rent)").first().waitFor();
    await page.getByRole("tab", { name: /^Testing/ }).click();
    await row("Failed").hover();
    await row("Failed").getByRole("button", { name: "Accept New Rows" }).click();
    await row("Passed").waitFor();
    assert.match(readFileSync(stored, "utf8"), /"rent": 1\}/);

    await workbench.command("Test: Run All Tests with Coverage");
    await page
      .locator(".test-coverage-list-item", { hasText: "backfill.yaml" })
      .getByText("100")
      .first()
      .waitFor();
  });
});
