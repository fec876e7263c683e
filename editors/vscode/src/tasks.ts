/** Runs a pipeline, in the terminal. */
import { basename, dirname } from "node:path";
import { ProcessExecution, Task, TaskScope, type TextDocument, tasks, window, workspace } from "vscode";
import type { Server } from "./server";

export async function runTask(server: Server, document: TextDocument): Promise<void> {
  if (document.isUntitled || !workspace.isTrusted) {
    const need = document.isUntitled ? "Save the pipeline" : "Trust the workspace";
    void window.showInformationMessage(`${need} first.`);
    return;
  }
  const launcher = (await server.start())?.launcher;
  if (!launcher) return server.restart();
  if (document.isDirty && !(await document.save())) return;

  const tenant = await server.tenant(document.uri);
  const path = tenant?.pipeline ?? document.uri.fsPath;
  const command = "run";
  const flags = tenant?.flags ?? [];
  const name = [command, basename(path), ...(flags.length && tenant?.channel ? ["as", tenant.channel] : [])];

  // A process, not a shell, so that no file name is ever read as a command.
  const execution = new ProcessExecution(launcher.command, [...launcher.args, command, path, ...flags], {
    cwd: dirname(path),
  });
  const scope = workspace.getWorkspaceFolder(document.uri) ?? TaskScope.Workspace;
  const task = new Task({ type: "clinker", command, path }, scope, name.join(" "), "clinker", execution, []);
  task.presentationOptions = { clear: true, echo: false };
  await tasks.executeTask(task);
}
