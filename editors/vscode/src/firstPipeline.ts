/** The two ways to begin a pipeline: from a data file, and by typing in an empty file. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, join, parse } from "node:path";
import {
  commands,
  Disposable,
  languages,
  ProgressLocation,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import { CompletionRequest } from "vscode-languageclient/node";
import type { Launcher } from "./launcher";
import { mayBeBegun } from "./recognise";
import type { Server } from "./server";

export function firstPipeline(server: Server): Disposable {
  const notice = (document: TextDocument | undefined) => document && mayBeBegun(document) && server.start();
  void notice(window.activeTextEditor?.document);
  return Disposable.from(
    commands.registerCommand("clinker.newPipeline", (data?: Uri) => newPipeline(server, data)),
    window.onDidChangeActiveTextEditor((editor) => notice(editor?.document)),
    completionWhileStarting(server),
  );
}

/** Until the server runs, VS Code has nobody to ask for suggestions. This holds the question for it. */
function completionWhileStarting(server: Server): Disposable {
  return languages.registerCompletionItemProvider("yaml", {
    async provideCompletionItems(document, position, token, context) {
      if (server.isRunning || !mayBeBegun(document)) return undefined;
      const feature = (await server.start())?.client.getFeature(CompletionRequest.method);
      return feature?.getProvider(document)?.provideCompletionItems(document, position, token, context);
    },
  });
}

async function newPipeline(server: Server, given?: Uri): Promise<void> {
  if (!workspace.isTrusted) return void window.showInformationMessage("Trust the workspace first.");
  const data = given ?? (await window.showOpenDialog({ openLabel: "New Pipeline" }))?.[0];
  if (!data) return;
  const launcher = (await server.start())?.launcher;
  if (!launcher) return server.restart();

  const pipeline = Uri.file(unusedName(data.fsPath));
  try {
    if (!(await init(launcher, data.fsPath, pipeline.fsPath))) return;
  } catch (error) {
    // A dialog, because a notification would make links of what the message quotes from the file.
    const detail = (error as Error).message;
    return void window.showErrorMessage("No pipeline was written.", { modal: true, detail });
  }
  await window.showTextDocument(pipeline, { preview: false });
  await commands.executeCommand("clinker.showPreview", pipeline);
}

function unusedName(data: string): string {
  const { dir, name } = parse(data);
  for (let number = 1; ; number++) {
    const path = join(dir, number === 1 ? `${name}.yaml` : `${name}_${number}.yaml`);
    if (!existsSync(path)) return path;
  }
}

/** Runs `clinker-lsp init`. Gives false if the user cancels it. */
function init({ command, args }: Launcher, data: string, pipeline: string): Thenable<boolean> {
  const title = `Reading ${basename(data).replace(/[[\]]/g, "")}`;
  return window.withProgress(
    { location: ProgressLocation.Notification, title, cancellable: true },
    (_, token) =>
      new Promise((resolve, reject) => {
        const child = execFile(
          command,
          [...args, "init", data, "--output", pipeline],
          (error, _out, said) => {
            if (error && !token.isCancellationRequested) reject(new Error(said.trim() || error.message));
            else resolve(!error);
          },
        );
        token.onCancellationRequested(() => child.kill());
      }),
  );
}
