/** A first pipeline, in a fresh window with VS Code's own settings for suggestions. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { mayBeBegun } from "../src/recognise";
import { Workbench } from "./workbench";

const settings = { "[yaml]": {}, "editor.suggestOnTriggerCharacters": true };

test("an empty file starts the server, unless it is another tool's", () => {
  const begun = (fileName: string, text: string) =>
    mayBeBegun({ languageId: "yaml", fileName, getText: () => text });
  assert.ok(begun("/a/new.yaml", "") && begun("/a/new.yaml", "pipeline:\n  "));
  assert.ok(!begun("/a/.github/workflows/ci.yaml", "") && !begun("/a/new.yaml", "kind: Pod\n"));
});

test("a first pipeline", (t) =>
  Workbench.with({ settings, files: { "new.yaml": "" } }, async (workbench) => {
    const { page, panel } = workbench;
    const type = (text: string) => page.keyboard.type(text, { delay: 60 });
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const accept = async (label: string) => {
      await page.locator(".suggest-widget.visible .focused", { hasText: label }).waitFor();
      await press("Enter");
    };

    await workbench.step(t, "is typed key by key into an empty file", async () => {
      await workbench.open("new.yaml");
      // Nothing shows when the extension has been loaded, and keys before that reach no extension.
      const offered = page.locator(".suggest-widget.visible", { hasText: "with a source and a sink" });
      for (let attempt = 0; attempt < 15 && !(await offered.isVisible()); attempt++) {
        await press("Control+a", "Delete");
        await type("pi");
        await offered.waitFor({ timeout: 8000 }).catch(() => {});
      }
      await accept("with a source and a sink");
      await press("Tab", "Tab");
      await type("data/lea");
      await accept("leases.csv");
      await press("Tab");
      await type("flat");
      await workbench.line("8 rows").waitFor();
    });

    await workbench.step(t, "gets a node from a template, and the parameter of a call", async () => {
      await press("Escape", "Escape", "Control+End");
      await page.keyboard.insertText("  ");
      await type("- tra");
      await accept("transform");
      await press("Tab", "Tab");
      await type('emit a = flat.replace("A", ');
      await page.locator(".parameter-hints-widget .signature .parameter.active").waitFor();
      const signature = page.locator(".parameter-hints-widget .signature");
      const active = await signature.locator(".parameter.active").innerText();
      assert.ok((await signature.innerText()).includes(`, ${active}`));
    });

    await workbench.step(
      t,
      "is written from a file in the Explorer, and opens with its preview",
      async () => {
        await press("Escape", "Escape");
        await page.getByRole("treeitem", { name: "data" }).first().click();
        await page.getByRole("treeitem", { name: "leases.csv" }).click({ button: "right" });
        const item = page.getByRole("menuitem", { name: "New Pipeline from This File" });
        await item.hover();
        await press("Enter");
        await workbench.line("name: moved_in, type: date").waitFor();
        await panel.getByRole("option", { name: "leases_out" }).waitFor();
      },
    );
  }));
