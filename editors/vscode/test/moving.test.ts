/** Who uses a file, and the paths that follow it when it is renamed in the explorer. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, Workbench } from "./workbench";

const pipeline = readFileSync(join(ROOT, "examples/backfill.yaml"), "utf8");
const files = {
  "second.yaml": pipeline,
  "backfill.tests/default/test.toml": 'version = 1\npipeline = "../../backfill.yaml"\n',
};

test("moving files", (t) =>
  Workbench.with({ files }, async (workbench) => {
    const { page } = workbench;
    const item = (name: string) => page.locator(".explorer-item").getByText(name, { exact: true });

    async function rename(name: string, to: string): Promise<void> {
      await item(name).click({ button: "right" });
      await page.getByRole("menuitem", { name: "Rename..." }).waitFor();
      await page.keyboard.press("Escape");
      await page.keyboard.press("F2");
      await page.locator(".explorer-item input").fill(to);
      await page.keyboard.press("Enter");
      await page.locator(".monaco-dialog-box").getByRole("button", { name: "OK" }).click();
      await item(to).waitFor();
    }

    await workbench.open("backfill.yaml");
    await workbench.line("8 → 10 rows").waitFor();

    await workbench.step(t, "a lens counts the users, and follows the disk", async () => {
      await page.locator(".codelens-decoration a", { hasText: "Used by 1 test" }).waitFor();
      const settings = '[preview.fixtures."backfill.yaml"]\nleases = "data/leases.csv"\n';
      writeFileSync(join(workbench.workspace, "clinker-lsp.toml"), settings);
      await page.locator(".codelens-decoration a", { hasText: "Used by 1 settings file, 1 test" }).click();
      await page.locator(".peekview-widget", { hasText: "test.toml" }).waitFor();
      await page.keyboard.press("Escape");
    });

    await workbench.step(t, "the paths to a renamed folder follow it", async () => {
      await rename("data", "input");
      await workbench.line("path: input/leases.csv").waitFor();
      await workbench.saved("second.yaml", "path: input/leases.csv");
      await workbench.saved("clinker-lsp.toml", 'leases = "input/leases.csv"');
      await workbench.line("8 → 10 rows").waitFor();
    });

    await workbench.step(t, "a renamed pipeline takes its tests along", async () => {
      await rename("backfill.yaml", "gaps.yaml");
      await workbench.saved("gaps.tests/default/test.toml", 'pipeline = "../../gaps.yaml"');
      await workbench.saved("clinker-lsp.toml", '[preview.fixtures."gaps.yaml"]');
    });

    await workbench.step(t, "the explorer's menu finds the users of a data file", async () => {
      if (!(await item("leases.csv").isVisible())) await item("input").click();
      await item("leases.csv").click({ button: "right" });
      await page.getByRole("menuitem", { name: "Find Users of This File" }).click({ delay: 200 });
      await page.locator(".peekview-widget", { hasText: "second.yaml" }).waitFor();
    });
  }));
