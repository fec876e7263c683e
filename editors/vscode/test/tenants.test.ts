import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, Workbench } from "./workbench";

const EXAMPLE = join(ROOT, "examples/tenants");
// Each overlay gets its tenant's name, so that a file's name alone finds it.
const renamed = (name: string) => name.replace(/^(channel\/(\w+)\/)invoices/, "$1$2");
const files = Object.fromEntries(
  readdirSync(EXAMPLE, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(EXAMPLE, name)).isFile())
    .map((name) => [renamed(name), readFileSync(join(EXAMPLE, name), "utf8")]),
);

test("tenants", (t) =>
  Workbench.with({ files }, async (workbench) => {
    const { page, panel } = workbench;

    await workbench.step(t, "the panel and Run Pipeline follow the picked tenant", async () => {
      await workbench.open("backfill.yaml");
      await workbench.goTo("invoices.yaml", 47);
      await workbench.line("name: totalled").waitFor();
      await workbench.command("Clinker: Show Preview");
      await panel.getByText("EUR").first().waitFor();
      await panel.getByRole("button", { name: "Pick a tenant" }).click();
      await page.locator(".quick-input-list .label-name", { hasText: "tenant.birch" }).click();
      await panel.getByText("CHF").first().waitFor();
      await workbench.command("Clinker: Run Pipeline");
      await page.locator(".xterm-rows", { hasText: "invoices-tenant.birch.csv" }).waitFor();
      assert.match(
        readFileSync(join(workbench.workspace, "pipeline/invoices-tenant.birch.csv"), "utf8"),
        /CHF/,
      );
    });

    await workbench.step(t, "an overlay shows its own rows", async () => {
      await workbench.goTo("cedar.yaml", 12);
      await workbench.line("priced: 6 → 6 rows").waitFor();
      await panel.getByText("tenant.cedar").first().waitFor();
      await panel.getByText("3025").first().waitFor();
    });
  }));
