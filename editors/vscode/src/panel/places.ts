/** Opens a place that the server names: an expression, or a line or cell of a data file. */
import { commands, Range, type TextDocument, type Uri, type ViewColumn, workspace } from "vscode";
import type { Place } from "../protocol";
import { cellSpan } from "./cells";

export async function openPlace(uri: Uri, place: Place, viewColumn: ViewColumn): Promise<void> {
  // Extensions are not given the text of a very large file, but they can still open it.
  const document = await workspace.openTextDocument(uri).then(undefined, () => undefined);
  const [start, end] = document && place.line <= document.lineCount ? span(document, place) : [0, 0];
  const selection = new Range(place.line - 1, start, place.line - 1, end);
  // A temporary tab would take the place of the pipeline's, if that is temporary too.
  await commands.executeCommand("vscode.open", uri, { viewColumn, selection, preview: false });
}

function span(document: TextDocument, { line, character, cell }: Place): [number, number] {
  const { text } = document.lineAt(line - 1);
  if (cell) return cellSpan(text, cell);
  const start = [...text].slice(0, character ?? 0).join("").length;
  return [start, start];
}
