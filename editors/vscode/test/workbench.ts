/** VS Code with the packaged extension installed: code-server, driven in Chromium. */
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

export const ROOT = resolve("../..");
const PREFIX = process.env.CODE_SERVER_PREFIX;
/** The oldest that we support comes first. */
export const PYTHONS = process.env.TEST_PYTHONS?.split(" ") ?? [join(ROOT, ".venv/bin/python")];
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 180_000);
const ATTEMPT = { timeout: 5000 };

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "[yaml]": { "editor.quickSuggestions": { other: "off", strings: "off" } },
  "editor.suggestOnTriggerCharacters": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "always",
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "update.mode": "none",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};
const QUIET_CHROMIUM = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export interface Options {
  /** Files to put in the workspace, beside the examples. */
  files?: Record<string, string>;
  settings?: object;
  /** The PATH that the extension sees. By default it holds a Python and git, and no `clinker-lsp`. */
  path?: string;
  /** That Python. */
  python?: string;
  untrusted?: boolean;
  screen?: { viewport: { width: number; height: number }; deviceScaleFactor: number };
  /** A fontconfig file for the browser. */
  fonts?: string;
}

function which(program: string): string {
  return execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();
}

async function persistently(attempt: () => Promise<void>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Workbench {
  readonly home = mkdtempSync(join(tmpdir(), "clinker-"));
  readonly workspace = join(this.home, "flats");
  page!: Page;
  private server?: ChildProcess;
  private browser?: Browser;

  /** Runs `use` in a fresh workbench, and always shuts it down. */
  static async with(options: Options, use: (workbench: Workbench) => Promise<void>): Promise<void> {
    const workbench = new Workbench();
    try {
      await workbench.start(options);
      await workbench.photographFailure(() => use(workbench));
    } finally {
      await workbench.stop();
    }
  }

  /** One subtest of several that share this workbench. */
  step(t: TestContext, name: string, act: () => Promise<void>): Promise<void> {
    return t.test(name, () => this.photographFailure(act));
  }

  get panel() {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** The editor's line that holds this text, inlay hints included. */
  line(text: string): Locator {
    return this.page.locator(".view-line", { hasText: text }).first();
  }

  async open(name: string): Promise<void> {
    await this.page.getByRole("treeitem", { name }).first().dblclick();
    await this.page.locator(`.monaco-editor[data-uri$="/${name}"] .view-line`).first().waitFor();
  }

  /** Opens a file in the first group of editors, with the cursor on a line. */
  async goTo(name: string, line: number): Promise<void> {
    await this.page.locator(".editor-group-container .tab.active").first().click();
    await this.page.keyboard.press("Control+e");
    await this.page.locator(".quick-input-box input").fill(`${name}:${line}`);
    await this.page.locator(".quick-input-list .label-name", { hasText: name }).first().waitFor();
    await this.page.keyboard.press("Enter");
  }

  /** The palette lists what exists as it opens, so it is opened again until the extension is there. */
  command(title: string): Promise<void> {
    return persistently(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${title}`, ATTEMPT);
      const listed = this.page.locator(".quick-input-list .label-name").getByText(title, { exact: true });
      await listed
        .first()
        .waitFor(ATTEMPT)
        .catch(async (error) => {
          await this.page.keyboard.press("Escape");
          throw error;
        });
      await listed.first().click();
    });
  }

  /** Selects the first match of a text in the active editor. */
  async select(text: string): Promise<void> {
    await this.page.locator(".editor-group-container .tab.active").first().click();
    await this.page.locator(".editor-instance .monaco-editor.focused").waitFor();
    await this.page.keyboard.press("Control+Home");
    await this.page.keyboard.press("Control+f");
    const box = this.page.locator(".find-widget.visible .find-part textarea");
    // The text of the last search would not search again.
    await box.clear();
    await box.fill(text);
    await this.page.locator(".currentFindMatch").first().waitFor();
    // A notification or a hover takes the first Escape for itself.
    await persistently(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.locator(".find-widget.visible").waitFor({ ...ATTEMPT, state: "detached" });
    });
  }

  /** Edits the text, and does not save it. */
  async replace(text: string, replacement: string): Promise<void> {
    await this.select(text);
    await this.page.keyboard.insertText(replacement);
  }

  /** Saves until a file holds a text: an edited file that was closed gets its editor only after a while. */
  saved(name: string, text: string): Promise<void> {
    return persistently(async () => {
      await this.command("File: Save All Files");
      assert.ok(readFileSync(join(this.workspace, name), "utf8").includes(text), `${name} lacks ${text}`);
    });
  }

  /** Machine settings, since VS Code ignores a program's path in a remote user's settings. */
  configure(settings: object): void {
    this.write("data/Machine/settings.json", JSON.stringify(settings));
  }

  private async photographFailure(act: () => Promise<void>): Promise<void> {
    try {
      await act();
    } catch (error) {
      const path = join(ROOT, `dist/failure-${Date.now()}.png`);
      await this.page.screenshot({ path });
      console.error(`The screen at the failure: ${path}`);
      throw error;
    }
  }

  private write(path: string, text: string): void {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), text);
  }

  private async start(options: Options): Promise<void> {
    for (const name of ["backfill.yaml", "data/leases.csv"]) {
      cpSync(join(ROOT, "examples", name), join(this.workspace, name));
    }
    for (const [name, text] of Object.entries(options.files ?? {})) this.write(`flats/${name}`, text);
    this.write("data/User/settings.json", JSON.stringify({ ...QUIET_SETTINGS, ...options.settings }));
    this.configure(options.settings ?? {});
    if (options.fonts) this.write("fontconfig/fonts.conf", options.fonts);

    const url = await this.serve(options);
    this.browser = await chromium.launch({
      executablePath: which("chromium"),
      args: QUIET_CHROMIUM,
      env: { ...process.env, XDG_CONFIG_HOME: this.home },
      timeout: PATIENCE_MS,
    });
    this.page = await this.browser.newPage(options.screen ?? { viewport: { width: 1600, height: 1400 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${url}/?folder=${encodeURIComponent(this.workspace)}`);
  }

  private async serve({ python, path = this.barePython(python), untrusted }: Options): Promise<string> {
    if (!PREFIX) throw new Error("CODE_SERVER_PREFIX is not set: run this through make");
    const node = join(PREFIX, "bin/node");
    const entry = join(PREFIX, "share/code-server/out/node/entry.js");
    const base = [entry, `--user-data-dir=${this.home}/data`, `--extensions-dir=${this.home}/extensions`];
    // Without VSCODE_CLI, VS Code takes its PATH from a login shell and not from here.
    const env = { HOME: this.home, VSCODE_CLI: "1", PATH: path, EXTENSIONS_GALLERY: "{}" };
    execFileSync(node, [...base, "--install-extension", join(ROOT, "dist/clinker-lsp.vsix")], { env });

    const off = ["telemetry", "update-check", "getting-started-override", "proxy"];
    const flags = [...off, ...(untrusted ? [] : ["workspace-trust"])].map((name) => `--disable-${name}`);
    const server = spawn(node, [...base, "--bind-addr=127.0.0.1:0", "--auth=none", ...flags], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    for await (const line of createInterface(server.stdout)) {
      const url = line.match(/listening on (http:\/\/127\.0\.0\.1:\d+)/)?.[1];
      if (url) {
        setImmediate(() => server.stdout.resume());
        return url;
      }
    }
    throw new Error("code-server ended before it listened");
  }

  /** A folder with git, and a Python that has no packages, so only the bundled server can work. */
  private barePython(python = PYTHONS[0] as string): string {
    execFileSync(python, ["-m", "venv", "--without-pip", join(this.home, "python")]);
    symlinkSync(which("git"), join(this.home, "python/bin/git"));
    return join(this.home, "python/bin");
  }

  private async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }
}
