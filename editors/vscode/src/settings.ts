/** The user's settings, in the shapes that the launcher and the server take. */
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { workspace } from "vscode";

export function programPaths() {
  const settings = workspace.getConfiguration("clinker");
  // A bare name is left for PATH to find.
  const program = (path: string) => (basename(path) === path ? path : absolute(path));
  return {
    serverPath: program(settings.get("serverPath", "")),
    pythonPath: program(settings.get("pythonPath", "")),
  };
}

export function serverSettings() {
  const settings = workspace.getConfiguration("clinker");
  return {
    allowRead: settings.get<string[]>("allowRead", []).map(absolute),
    hints: settings.get<Record<string, boolean>>("hints"),
    exactPreview: settings.get("exactPreview", true),
    previewPanel: settings.get("codeLens", true),
    usersLens: settings.get("codeLens", true),
    backgroundIndex: settings.get("backgroundIndex", true),
  };
}

function absolute(path: string): string {
  const folder = workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  return resolve(folder, path.replace(/^~(?=$|[\\/])/, homedir));
}
