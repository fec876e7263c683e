/** The extension as it is shipped: its own server, on a Python that has no packages. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Workbench } from "./workbench";

test("editing a pipeline", (t) =>
  Workbench.with({}, async (workbench) => {
    const { page } = workbench;
    const squiggle = page.locator(".squiggly-error").first();
    await workbench.open("backfill.yaml");

    await workbench.step(t, "hints show row counts, and follow an unsaved edit", async () => {
      await workbench.line("8 → 10 rows, 2 changed, 2 synthesized").waitFor();
      await workbench.replace("> 30", "> 5");
      await workbench.line("8 → 12 rows, 4 changed, 4 synthesized").waitFor();
    });

    await workbench.step(t, "a bare any() gets a squiggle, and its quick fix removes it", async () => {
      await workbench.replace("count(*) > 3", "any(rent > 1250)");
      await squiggle.waitFor({ state: "attached" });
      await workbench.select("any");
      await page.keyboard.press("Control+.");
      await page.locator(".action-widget .monaco-list-row.focused", { hasText: "sum(" }).waitFor();
      await page.keyboard.press("Enter");
      await workbench.line("sum(if rent > 1250 then 1 else 0) > 0").waitFor();
      await squiggle.waitFor({ state: "detached" });
    });

    await workbench.step(t, "completion offers a column inside CXL", async () => {
      await workbench.replace("1250", "idl");
      await page.keyboard.press("Control+Space");
      await page.locator(".suggest-widget .monaco-list-row.focused", { hasText: /idle_days.*int/ }).waitFor();
      await page.keyboard.press("Enter");
      await workbench.line("rent > idle_days").waitFor();
    });

    await workbench.step(t, "a restarted server has the unsaved text", async () => {
      await workbench.command("Clinker: Restart Server");
      await workbench.replace("> 5", "> 50");
      await workbench.line("8 → 9 rows, 1 changed, 1 synthesized").waitFor();
    });

    await workbench.step(t, "Run Pipeline saves the text and writes the sinks", async () => {
      await workbench.command("Clinker: Run Pipeline");
      await page.locator(".xterm-rows", { hasText: "to_review.csv" }).waitFor();
      const written = readFileSync(join(workbench.workspace, "output/to_review.csv"), "utf8");
      assert.equal(written.match(/vacant/g)?.length, 1);
    });
  }));
