/** Wires VS Code's events and commands to the server and the preview panel. */
import { commands, type ExtensionContext, type TextDocument, Uri, window, workspace } from "vscode";
import { firstPipeline } from "./firstPipeline";
import { PreviewPanel } from "./panel/panel";
import { hasNodes, isClinkers } from "./recognise";
import { Server } from "./server";
import { runTask } from "./tasks";
import { pickTenant } from "./tenants";
import { TestingView } from "./testing/view";
import { showUsers } from "./users";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: ExtensionContext): void {
  const server = new Server(context.extensionPath);
  const panel = new PreviewPanel(context.extensionUri, server);
  stopServer = () => server.stop();

  function notice(document: TextDocument | undefined): void {
    if (document && isClinkers(document)) void server.start();
    void commands.executeCommand("setContext", "clinker.inPipeline", currentPipeline() !== undefined);
  }

  function currentPipeline(): TextDocument | undefined {
    const document = window.activeTextEditor?.document ?? panel.focusedDocument;
    return document && hasNodes(document) ? document : undefined;
  }

  async function showPreview(uri?: string | Uri, node?: unknown): Promise<void> {
    const target = typeof uri === "string" ? Uri.parse(uri) : uri;
    const document = target ? await workspace.openTextDocument(target) : currentPipeline();
    if (document) await panel.show(document, typeof node === "string" ? node : undefined);
  }

  async function run(): Promise<void> {
    const document = currentPipeline();
    if (document) await runTask(server, document);
  }

  context.subscriptions.push(
    server,
    panel,
    new TestingView(server, currentPipeline),
    firstPipeline(server),
    commands.registerCommand("clinker.showPreview", showPreview),
    commands.registerCommand("clinker.runPipeline", run),
    commands.registerCommand("clinker.compareWithHead", () => {
      const document = currentPipeline();
      return document && panel.toggleComparing(document);
    }),
    commands.registerCommand("clinker.pickTenant", () => {
      const document = currentPipeline();
      return document && pickTenant(server, document.uri);
    }),
    commands.registerCommand("clinker.showUsers", (uri) => showUsers(server, uri)),
    commands.registerCommand("clinker.restartServer", () => server.restart()),
    window.onDidChangeActiveTextEditor((editor) => notice(editor?.document)),
    workspace.onDidOpenTextDocument(notice),
    workspace.onDidChangeTextDocument(({ document }) => notice(document)),
    workspace.onDidGrantWorkspaceTrust(() => workspace.textDocuments.forEach(notice)),
    workspace.onDidChangeConfiguration((change) => {
      if (["clinker.serverPath", "clinker.pythonPath"].some((key) => change.affectsConfiguration(key))) {
        void server.restart();
      } else if (change.affectsConfiguration("clinker")) {
        void server.sendSettings();
      }
    }),
  );
  workspace.textDocuments.forEach(notice);
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}
