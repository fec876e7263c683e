/** Fixture tests in the Testing view: a folder `PIPELINE.tests` is an item, and each test in it a child. */
import { existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import {
  type CancellationToken,
  commands,
  Disposable,
  type TestItem,
  TestRunProfileKind,
  TestRunRequest,
  type TextDocument,
  tests,
  Uri,
  window,
  workspace,
} from "vscode";
import type { Server } from "../server";
import { testCommand } from "./command";
import { coverageDetails, print, showCoverage, showResult } from "./results";

const MANIFEST = "test.toml";
const KINDS = [
  {
    label: "Extract a small test",
    detail: "Copies a few real rows that take every branch",
    name: "extracted",
    flags: ["--extract"],
  },
  {
    label: "Test the whole files",
    detail: "Stores every row that the sinks get from today's inputs",
    name: "default",
    flags: [],
  },
];

export class TestingView extends Disposable {
  private readonly controller = tests.createTestController("clinker", "Clinker");
  private readonly subscriptions: Disposable[];

  constructor(
    private readonly server: Server,
    currentPipeline: () => TextDocument | undefined,
  ) {
    super(() => Disposable.from(...this.subscriptions).dispose());
    const { controller } = this;
    const refresh = () => this.refresh();
    controller.resolveHandler = controller.refreshHandler = refresh;
    const run = (request: TestRunRequest, token: CancellationToken) => this.run(request, [], token);
    controller.createRunProfile("Run", TestRunProfileKind.Run, run, true);
    controller.createRunProfile("Coverage", TestRunProfileKind.Coverage, run, true).loadDetailedCoverage =
      coverageDetails;

    // A folder that is removed is reported alone, without its files.
    const watcher = workspace.createFileSystemWatcher(`**/{*.tests,*.tests/*,*.tests/*/${MANIFEST}}`);
    this.subscriptions = [
      controller,
      watcher,
      watcher.onDidCreate(refresh),
      watcher.onDidDelete(refresh),
      commands.registerCommand("clinker.runTests", () => this.runOrCreate(currentPipeline(), false)),
      commands.registerCommand("clinker.createTest", () => this.runOrCreate(currentPipeline(), true)),
      commands.registerCommand("clinker.acceptRows", (chosen: TestItem | { test: TestItem }) =>
        this.run(new TestRunRequest(["test" in chosen ? chosen.test : chosen]), ["--update"]),
      ),
    ];
  }

  private async refresh(): Promise<void> {
    const found = await workspace.findFiles(`**/*.tests/*/${MANIFEST}`, "**/node_modules/**");
    const folders = new Set(found.map((manifest) => dirname(manifest.fsPath)));
    for (const folder of folders) this.item(folder);
    for (const [id, parent] of [...this.controller.items]) {
      for (const [folder] of [...parent.children]) {
        if (!existsSync(join(folder, MANIFEST))) parent.children.delete(folder);
      }
      if (parent.children.size === 0) this.controller.items.delete(id);
    }
  }

  /** The item of the test in this folder, which is added if it is new. */
  private item(folder: string): TestItem {
    const { controller } = this;
    const above = dirname(folder);
    const label = workspace.asRelativePath(above).replace(/\.tests$/, "");
    const parent = controller.items.get(above) ?? controller.createTestItem(above, label);
    const item =
      parent.children.get(folder) ??
      controller.createTestItem(folder, basename(folder), Uri.file(join(folder, MANIFEST)));
    controller.items.add(parent);
    parent.children.add(item);
    return item;
  }

  private async run(request: TestRunRequest, flags: string[], token?: CancellationToken): Promise<void> {
    const chosen = request.include ?? [...this.controller.items].map(([, item]) => item);
    const excluded = new Set(request.exclude?.flatMap(testsIn));
    const folders = chosen.flatMap(testsIn).filter((folder) => !excluded.has(folder));
    const coverage = request.profile?.kind === TestRunProfileKind.Coverage ? ["--coverage"] : [];
    if (folders[0]) await this.execute(request, folders, [...folders, ...flags, ...coverage], token);
  }

  /** Runs the command, and shows what it says of the tests in `folders`. */
  private async execute(
    request: TestRunRequest,
    folders: string[],
    words: string[],
    token?: CancellationToken,
  ): Promise<void> {
    const run = this.controller.createTestRun(request);
    const items = folders.map((folder) => this.item(folder));
    for (const item of items) run.started(item);
    try {
      const cwd = dirname(dirname(folders[0] as string));
      const report = await testCommand(this.server, words, cwd, token ?? run.token);
      print(run, report.messages);
      for (const result of report.tests) {
        showResult(run, this.item(Uri.file(result.folder).fsPath), result, report.messages);
      }
      showCoverage(run, report.branches);
    } catch (error) {
      if (!run.token.isCancellationRequested) {
        for (const item of items) run.errored(item, { message: (error as Error).message });
      }
    } finally {
      run.end();
    }
  }

  /** A pipeline without tests gets its first. */
  private async runOrCreate(document: TextDocument | undefined, create: boolean): Promise<void> {
    if (!document) return;
    if (document.isUntitled || !workspace.isTrusted) {
      const need = document.isUntitled ? "Save the pipeline" : "Trust the workspace";
      void window.showInformationMessage(`${need} first.`);
      return;
    }
    if (document.isDirty && !(await document.save())) return;
    const tenant = await this.server.tenant(document.uri);
    const pipeline = tenant ? Uri.file(tenant.pipeline).fsPath : document.uri.fsPath;
    const above = join(dirname(pipeline), `${basename(pipeline, extname(pipeline))}.tests`);
    await this.refresh();
    const parent = this.controller.items.get(above);
    if (parent && !create) {
      await this.run(new TestRunRequest([parent]), []);
      return commands.executeCommand("testing.showMostRecentOutput");
    }

    const kind = await window.showQuickPick(KINDS, { title: `New test of ${basename(pipeline)}` });
    const name = kind && (parent ? await askName(above) : kind.name);
    if (!kind || !name) return;
    const folder = join(above, name);
    const words = [pipeline, "--update", `--name=${name}`, ...kind.flags, ...(tenant?.flags ?? [])];
    await this.execute(new TestRunRequest([this.item(folder)]), [folder], words);
    await commands.executeCommand("testing.showMostRecentOutput");
    await this.refresh();
    if (existsSync(folder)) {
      const place = workspace.asRelativePath(folder);
      void window.showInformationMessage(
        `Created ${place}. Its files hold real data: look at them before you commit them.`,
      );
    }
  }
}

/** The folders of the tests that an item is, or holds. */
function testsIn(item: TestItem): string[] {
  return item.parent ? [item.id] : [...item.children].map(([folder]) => folder);
}

function askName(above: string): Thenable<string | undefined> {
  return window.showInputBox({
    title: "The name of the new test",
    validateInput(name) {
      if (!/^[^./\\][^/\\]*$/.test(name)) return "Give a plain name, which becomes a folder.";
      return existsSync(join(above, name)) ? "There is a test of this name." : undefined;
    },
  });
}
