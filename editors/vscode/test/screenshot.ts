/** Makes the manual's screenshots, in the folder that the first argument names. */
import { join } from "node:path";
import { Workbench } from "./workbench";

const THEMES = { "vscode.png": "Dark Modern", "vscode-light.png": "Light Modern" };
const screen = { viewport: { width: 1360, height: 950 }, deviceScaleFactor: 2 };
const fonts = `<fontconfig><match target="pattern">
  <test name="family" qual="first" compare="not_eq"><string>JetBrains Mono</string></test>
  <edit name="family" mode="assign_replace" binding="strong"><string>Inter</string></edit>
</match></fontconfig>`;
const settings = {
  "breadcrumbs.enabled": false,
  "editor.fontFamily": "JetBrains Mono",
  "editor.fontSize": 13,
  "editor.inlayHints.maximumLength": 0,
  "editor.lightbulb.enabled": "off",
  "editor.occurrencesHighlight": "off",
  "window.commandCenter": false,
  "window.customTitleBarVisibility": "never",
  "window.menuBarVisibility": "hidden",
  "workbench.activityBar.location": "hidden",
  "workbench.layoutControl.enabled": false,
  "workbench.statusBar.visible": false,
};

async function stage(workbench: Workbench): Promise<void> {
  const { page, panel } = workbench;
  await workbench.open("backfill.yaml");
  await page.keyboard.press("Control+b");
  await workbench.line("8 rows").waitFor();
  await workbench.command("Clinker: Show Preview");
  await panel.getByRole("option", { name: "fill_gaps" }).waitFor();

  await workbench.replace("screen.review", "screen.reviw");
  await page.locator(".squiggly-error").waitFor({ state: "attached" });
  await page.keyboard.press("Control+Shift+m");
  await page.locator(".marker-message").first().waitFor();
  const problems = await page.locator(".part.panel").boundingBox();
  await page.mouse.move(200, problems?.y ?? 0);
  await page.mouse.down();
  await page.mouse.move(200, screen.viewport.height - 95, { steps: 5 });
  await page.mouse.up();
  await page.locator(".codelens-decoration a:visible").first().waitFor();
  await panel.getByRole("option", { name: "fill_gaps" }).click();
  await panel.getByRole("heading", { name: "fill_gaps" }).waitFor();
  await panel.getByRole("row", { name: "(vacant)" }).first().getByText("2024-03-01").click();
  await panel.getByRole("button", { name: "leases.csv" }).first().waitFor();
  await page.mouse.move(screen.viewport.width / 4, screen.viewport.height / 2);
  while (await workbench.line("name: rent").isVisible()) {
    await page.mouse.wheel(0, 40);
    await page.waitForTimeout(200);
  }
  await page.mouse.move(screen.viewport.width * 0.75, 15);
  await page.locator(".scrollbar.visible").first().waitFor({ state: "detached" });
}

async function main(folder = "."): Promise<void> {
  for (const [file, theme] of Object.entries(THEMES)) {
    await Workbench.with(
      {
        screen,
        fonts,
        files: { "output/.gitkeep": "" },
        settings: { ...settings, "workbench.colorTheme": theme },
      },
      async (workbench) => {
        await stage(workbench);
        await workbench.page.screenshot({ path: join(folder, file), animations: "disabled" });
      },
    );
  }
}

void main(process.argv[2]);
