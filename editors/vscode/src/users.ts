/** "Who uses this file": the places that name it, in VS Code's own view of references. */
import { basename } from "node:path";
import { commands, Location, Position, Range, Uri, window } from "vscode";
import type { Server } from "./server";

/** The lens gives a text, the explorer a `Uri`, and the palette nothing. */
export async function showUsers(server: Server, given?: string | Uri): Promise<void> {
  const uri = typeof given === "string" ? Uri.parse(given) : (given ?? window.activeTextEditor?.document.uri);
  if (!uri) return;
  const places = (await server.users(uri)).map(({ uri, range: { start, end } }) => {
    const range = new Range(start.line, start.character, end.line, end.character);
    return new Location(Uri.parse(uri), range);
  });
  const [first] = places;
  if (!first) {
    void window.showInformationMessage(`None of Clinker's files uses ${basename(uri.fsPath)}.`);
    return;
  }
  // The view opens inside an editor, and a data file may be too large for one.
  const isShown = window.activeTextEditor?.document.uri.toString() === uri.toString();
  const [host, at] = isShown ? [uri, new Position(0, 0)] : [first.uri, first.range.start];
  await commands.executeCommand("editor.action.showReferences", host, at, places);
}
