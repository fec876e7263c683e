/** A pipeline of ordinary size, with the packaged server on each Python. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { PYTHONS, ROOT, Workbench } from "./workbench";

const SCREEN = { viewport: { width: 1900, height: 1000 }, deviceScaleFactor: 1 };
const folder = mkdtempSync(join(tmpdir(), "clinker-shop-"));
after(() => rmSync(folder, { recursive: true }));
const read = (name: string) => readFileSync(join(folder, name), "utf8");
execFileSync(join(ROOT, ".venv/bin/python"), ["-m", "tests.shop", folder], { cwd: ROOT });
execFileSync(join(ROOT, ".venv/bin/clinker-lsp"), ["run", "shop.yaml"], { cwd: folder, stdio: "ignore" });

const names = ["shop.yaml", "data/orders.csv", "data/customers.csv", "data/products.csv"];
const files = {
  ...Object.fromEntries(names.map((name) => [name, read(name)])),
  // A busy machine must not meet the limit.
  "clinker-lsp.toml": "preview.seconds = 600",
};
const written = (name: string) => read(`out/${name}.csv`).trimEnd().split("\n").slice(1);
const counted = (name: string) => `${written(name).length.toLocaleString("en")} rows`;
const sinkLine = read("shop.yaml").split("\n").indexOf("    name: eu_orders") + 1;

/** Goes from the sink to the mistyped rebate. */
async function explainNegativeTotal({ page, panel }: Workbench): Promise<void> {
  const header = read("out/eu.csv").split("\n", 1).join().split(",");
  const total = header.indexOf("total");
  const negative = written("eu").filter((row) => Number(row.split(",")[total]) < 0);
  await panel.getByRole("searchbox").fill("total < 0.0");
  await panel.getByText(`${negative.length} matching in ${counted("eu")}`).waitFor();
  await panel.locator("tbody tr").first().locator("td").nth(total).click();

  const line =
    read("data/customers.csv")
      .split("\n")
      .findIndex((row) => row.endsWith(",DE,5")) + 1;
  const rebate = panel.locator(".reason", { hasText: "rebate = 5" });
  await rebate.getByRole("button", { name: `data/customers.csv:${line}` }).click();
  await page.locator(".tab.active", { hasText: "customers.csv" }).waitFor();
  await page.locator(".statusbar").getByText(`Ln ${line}, Col 14 (1 selected)`).waitFor();
}

for (const python of PYTHONS) {
  const version = execFileSync(python, ["--version"], { encoding: "utf8" }).trim();
  test(`on ${version}, the shop shows real rows and then exact counts, and explains a negative total`, () =>
    Workbench.with({ files, python, screen: SCREEN }, async (workbench) => {
      const { page, panel } = workbench;
      await workbench.open("backfill.yaml");
      await workbench.command("Clinker: Show Preview");
      await panel.getByRole("heading", { name: "leases" }).waitFor();
      await workbench.goTo("shop.yaml", sinkLine);

      await panel.getByRole("heading", { name: "eu_orders" }).waitFor();
      const rows = await panel
        .locator("main:has(.banner.info) tbody tr")
        .first()
        .locator("td")
        .allInnerTexts();
      const real = written("eu").find((row) => row.startsWith(`${rows[0]},`));
      assert.deepEqual(rows.slice(0, 7), real?.split(",").slice(0, 7));
      await page.locator(".statusbar").getByText("Counting every row").waitFor();
      await page.screenshot({ path: join(ROOT, `dist/shop, sample, ${version}.png`) });

      await panel.getByText("Counts are exact").waitFor();
      const sinks = { eu_orders: "eu", other_orders: "abroad", to_review: "review", totals: "totals" };
      const boxes = await panel.locator(".box title").allTextContents();
      for (const [sink, file] of Object.entries(sinks)) {
        assert.ok(boxes.includes(`${sink}, sink: ${counted(file)}`), `${sink} in ${boxes}`);
      }
      assert.equal(boxes.length, 16);
      assert.doesNotMatch(boxes.join(), /sample|approximate|unmatched/);
      await workbench.line(counted("eu")).waitFor();
      await page.screenshot({ path: join(ROOT, `dist/shop, exact, ${version}.png`) });

      await explainNegativeTotal(workbench);
      await page.screenshot({ path: join(ROOT, `dist/shop, explained, light, ${version}.png`) });
      workbench.configure({ "workbench.colorTheme": "Dark Modern" });
      await panel.locator("body.vscode-dark").waitFor();
      await page.screenshot({ path: join(ROOT, `dist/shop, explained, dark, ${version}.png`) });
    }));
}
