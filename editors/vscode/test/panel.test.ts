import assert from "node:assert/strict";
import { test } from "node:test";
import { Workbench } from "./workbench";

const HOSTILE = "<img src=x onerror=alert(1)> **bold**";
const CHAIN = Array.from(
  { length: 24 },
  (_, at) => `  - { type: transform, name: n${at + 1}, input: n${at}, config: { cxl: "emit n = ${at}" } }\n`,
);
const source = (name: string, path: string, type = "string") =>
  `  - { type: source, name: ${name}, config: { name: ${name}, type: csv, path: ${path}, schema: [{ name: k, type: string }, { name: v, type: ${type} }] } }\n`;
const files = {
  "left.csv": "k,v\n007,1\n103,2\n104,many\n",
  "right.csv": "k,v\n7,x\n103,y\n",
  "chain.yaml": `pipeline: { name: chain }\nnodes:\n${source("n0", "right.csv")}${CHAIN.join("")}`,
  "join.yaml": `pipeline: { name: join }
nodes:
${source("left", "left.csv", "int")}${source("right", "right.csv")}  - type: combine
    name: joined
    input: { l: left, r: right }
    config: { where: "l.k == r.k", on_miss: skip, propagate_ck: driver, cxl: "emit k = l.k" }
`,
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
    const search = panel.getByRole("searchbox");
    const trace = panel.getByLabel("Trace", { exact: true });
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

    await workbench.step(t, "sorts and searches, and explains the cell that was clicked", async () => {
      await panel.getByRole("button", { name: "rent" }).click();
      await rows.first().getByText("(vacant)").waitFor();
      await search.fill("rnt > 5");
      await panel.getByRole("alert").getByText("rnt").waitFor();
      await search.fill("núñez");
      await says("1 matching in 10 rows");
      await rows.getByText("Núñez").click();
      await trace.getByLabel("Explanation").getByRole("button", { name: "data/leases.csv:6" }).waitFor();
    });

    await workbench.step(t, "copies a cell, and the rows", async () => {
      await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
      const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
      await page.keyboard.press("Control+c");
      await page.locator(".statusbar").getByText("Copied the cell").waitFor();
      assert.equal(await clipboard(), "Núñez");
      await panel.getByRole("button", { name: "Copy rows" }).click();
      await page.locator(".statusbar").getByText("Copied 1 row").waitFor();
      assert.match(await clipboard(), /^flat\ttenant\t.*\n\w+\tNúñez\t.*\n$/);
    });

    await workbench.step(
      t,
      "keeps the search and the trace from node to node, and while typing",
      async () => {
        await workbench.replace("*) > 3", "*) >");
        await shows("screen");
        await panel.locator(".node > .notice").waitFor();
        await page.keyboard.insertText(" 3");
        await panel.locator("footer").getByText("matching in 5 rows").waitFor();
        assert.equal(await search.inputValue(), "núñez");
        await trace.getByRole("button", { name: "data/leases.csv:6" }).first().waitFor();
        await trace.getByRole("button", { name: "Close the trace" }).click();
        await search.fill("");
        await panel.getByRole("button", { name: "rent" }).click({ clickCount: 2 });
        await panel.locator("th[aria-sort]").waitFor({ state: "detached" });
      },
    );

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
      await rows.first().locator("th").press("ArrowDown");
      await page.keyboard.press("Enter");
      await panel.getByRole("button", { name: "data/leases.csv:4" }).waitFor();
      await trace.getByText("long_vacancy").waitFor();
      await page.keyboard.press("Escape");
      await trace.waitFor({ state: "detached" });
    });

    await workbench.step(
      t,
      "a broken node says why it has no rows, and the nodes above keep theirs",
      async () => {
        await workbench.replace("count(*) > 2", "count(*) > nope");
        await panel.locator(".node > .notice").waitFor();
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
      await says("1–200 of 1,000 rows* from a sample");
      await panel.getByRole("button", { name: "Read whole files" }).click();
      await says("1–200 of 3,000 rows");
      await panel.getByRole("button", { name: "Last page" }).click();
      await says("2,801–3,000 of 3,000 rows");
      assert.equal(await rows.last().locator("th").innerText(), "3000");
    });

    await workbench.step(
      t,
      "a bad cell's link opens the cell, and a temporary tab's panel stays",
      async () => {
        await workbench.select("pipeline");
        await page.getByRole("treeitem", { name: "join.yaml" }).click();
        await shows("left");
        await panel.getByLabel("Findings").getByRole("button", { name: "left.csv:4" }).click();
        await page.locator(".statusbar").getByText("Ln 4, Col 9 (4 selected)").waitFor();
        await panel.getByRole("option", { name: "joined" }).click();
        await shows("joined");
      },
    );

    await workbench.step(t, "a join's miss leads to the row, and to why it is gone", async () => {
      await panel.getByLabel("Lookups").getByText('the lookup has "7"').waitFor();
      await panel.getByRole("button", { name: "Find the first" }).click();
      await panel.locator(".notice").getByRole("button", { name: "left" }).click();
      await panel.locator("footer").getByText("1 matching").waitFor();
      await rows.first().locator("th").click();
      await trace
        .getByRole("listitem")
        .filter({ hasText: /joined.*007/ })
        .waitFor();
    });

    await workbench.step(t, "comes back after a reload, with its search", async () => {
      await workbench.select("pipeline");
      // Unlike the browser's reload, this one waits until the window's state is stored.
      await Promise.all([page.waitForEvent("load"), workbench.command("Developer: Reload Window")]);
      await panel.locator("footer").getByText("matching").waitFor();
      assert.equal(await search.inputValue(), '"007"');
    });

    await workbench.step(t, "a long graph can be fitted, zoomed and dragged", async () => {
      await workbench.select("pipeline");
      await workbench.open("chain.yaml");
      await shows("n0");
      const graph = panel.getByRole("listbox");
      const overflow = () => graph.evaluate((frame) => frame.scrollWidth - frame.clientWidth);
      const scrolled = () => graph.evaluate((frame) => frame.scrollLeft);
      await panel.getByRole("button", { name: "Fit" }).click();
      assert.equal(await overflow(), 0);
      await panel.getByRole("button", { name: "Zoom in" }).click({ clickCount: 5 });
      assert.ok((await overflow()) > 0);
      const before = await scrolled();
      const picture = await graph.locator("svg").boundingBox();
      const frame = await graph.boundingBox();
      assert.ok(picture && frame);
      await page.mouse.move(frame.x + 300, picture.y + picture.height / 2);
      await page.mouse.down();
      await page.mouse.move(frame.x + 200, picture.y + picture.height / 2, { steps: 10 });
      await page.mouse.up();
      assert.ok((await scrolled()) > before + 50);
      await shows("n0");
    });

    await workbench.step(t, "the lenses go when their setting does", async () => {
      const lens = page.locator(".codelens-decoration a").first();
      await lens.waitFor();
      workbench.configure({ "clinker.codeLens": false });
      await lens.waitFor({ state: "detached" });
    });
  }));
