import assert from "node:assert/strict";
import { test } from "node:test";
import { Workbench } from "./workbench";

const HOSTILE = "<img src=x onerror=alert(1)> **bold**";
const files = {
  "large.csv": `note\n${HOSTILE}\n${"plain\n".repeat(2999)}`,
  "clinker-lsp.toml": 'preview.fixtures.notes = "large.csv"',
  "large.yaml": `pipeline: { name: large }
nodes:
  - type: source
    name: notes
    config: { name: notes, type: csv, path: elsewhere.csv, schema: [{ name: note, type: string }] }
  - type: aggregate
    name: tally
    input: notes
    config: { group_by: [], cxl: "emit n = count(*)" }
  - type: sink
    name: out
    input: tally
    config: { name: out, type: csv, path: out.csv }
`,
};

test("the preview panel", (t) =>
  Workbench.with({ files, settings: { "clinker.exactPreview": false } }, async (workbench) => {
    const { page, panel } = workbench;
    const rows = panel.locator("tbody tr");
    const shows = (node: string) => panel.getByRole("heading", { name: node, exact: true }).waitFor();
    const says = (text: string) => panel.locator("footer").getByText(text, { exact: true }).waitFor();
    const cursorIsOn = (line: number) => page.locator(".statusbar").getByText(`Ln ${line},`).waitFor();
    await workbench.open("backfill.yaml");

    await workbench.step(t, "opens from a node's lens, with its rows typed, banded and marked", async () => {
      await page.locator(".codelens-decoration a").nth(1).click();
      await shows("fill_gaps");
      assert.equal(await rows.count(), 10);
      assert.match(await rows.nth(2).innerText(), /1A\s+\(vacant\)\s+2024-03-01\s+92\s+0/);
      assert.match(await panel.locator("thead").innerText(), /moved_in\s+date/);
      assert.deepEqual(await panel.locator("tr:not(.synthesized) mark.changed").allInnerTexts(), ["0", "0"]);
      assert.equal(await panel.locator("tr.synthesized").count(), 2);
      assert.equal(await panel.locator("tr.banded").count(), 5);
      assert.deepEqual(await panel.locator(".edge text").allTextContents(), ["8", "10", "5", "review 5"]);
    });

    await workbench.step(t, "sorts and filters, and traces the row that was clicked", async () => {
      await panel.getByRole("button", { name: "rent" }).click();
      await rows.first().getByText("(vacant)").waitFor();
      await panel.getByRole("searchbox").fill("núñez");
      await says("1 matching in 10 rows");
      await rows.first().click();
      await panel.getByRole("button", { name: "data/leases.csv:6" }).waitFor();
    });

    await workbench.step(t, "follows the cursor and unsaved edits", async () => {
      await workbench.replace("count(*) > 3", "count(*) > 2");
      await shows("screen");
      await panel.getByRole("radio", { name: "review 8" }).check();
      await says("8 rows");
    });

    await workbench.step(t, "a click on a node goes to its text", async () => {
      await panel.getByRole("option", { name: "leases" }).click();
      await shows("leases");
      await panel.getByRole("listbox").press("Enter");
      await cursorIsOn(7);
    });

    await workbench.step(t, "works from the keyboard", async () => {
      await panel.getByRole("listbox").press("ArrowRight");
      await shows("fill_gaps");
      await page.keyboard.press("/");
      await panel.locator("[type=search]:focus").waitFor();
      await rows.first().press("ArrowDown");
      await page.keyboard.press("Enter");
      await panel.getByRole("button", { name: "data/leases.csv:4" }).waitFor();
      await panel.getByLabel("Trace", { exact: true }).getByText("long_vacancy").waitFor();
      await page.keyboard.press("Escape");
      await panel.getByLabel("Trace", { exact: true }).waitFor({ state: "detached" });
    });

    await workbench.step(
      t,
      "a broken node says why it has no rows, and the nodes above keep theirs",
      async () => {
        await workbench.replace("count(*) > 2", "count(*) > nope");
        await panel.locator(".node .notice").waitFor();
        await panel.getByRole("option", { name: "fill_gaps" }).click();
        await says("10 rows");
      },
    );

    await workbench.step(t, "follows another pipeline, and keeps its cells as text", async () => {
      await workbench.select("pipeline");
      await workbench.open("large.yaml");
      await rows.first().getByText(HOSTILE).waitFor();
      assert.equal(await panel.locator("img").count(), 0);
    });

    await workbench.step(t, "names a fixture, and marks an approximate node", async () => {
      await panel.getByRole("option", { name: "tally" }).click();
      await panel.getByText("These rows are approximate").waitFor();
      assert.equal(await panel.locator(".box .approximate").count(), 2);
      await panel.getByRole("option", { name: "notes" }).click();
      await panel.getByText("The fixture large.csv stands in").waitFor();
    });

    await workbench.step(t, "marks a sample, and reads the whole file when asked", async () => {
      await says("the first 200 of 1,000 rows* from a sample");
      await panel.getByRole("button", { name: "Read whole files" }).click();
      await says("the first 200 of 3,000 rows");
      await panel.getByRole("button", { name: "Load more" }).click();
      await says("the first 1,000 of 3,000 rows");
    });
  }));
