/** A page of rows as the table lists them, and as the clipboard takes them. */
import type { Cell, Column, Mark, Port, Sort } from "../src/protocol";

export interface Row {
  /** The row's place in the port, whatever the order on show. */
  index: number;
  cells: Cell[];
  texts: string[];
  mark: Mark | undefined;
  /** Flips from one group to the next. */
  banded: boolean;
}

export function listRows({ rows, texts, marks }: Port): Row[] {
  let banded = false;
  return rows.map((cells, at) => {
    const mark = marks[at];
    if (at > 0 && marks[at - 1]?.group !== mark?.group) banded = !banded;
    return { index: mark ? mark.row - 1 : at, cells, texts: texts[at] ?? [], mark, banded };
  });
}

/** A click on a heading sorts up, then down, then not at all. */
export function nextSort(sort: Sort | undefined, column: string): Sort | undefined {
  if (sort?.column !== column) return { column, descending: false };
  return sort.descending ? undefined : { column, descending: true };
}

export function isNumeric({ type }: Column): boolean {
  return /^(?:int|float|decimal|numeric)\b/.test(type);
}

/** A cell's value in full, where the table may quote or cut it. */
export function asText(cell: Cell): string {
  if (cell === null) return "";
  return typeof cell === "string" ? cell : JSON.stringify(cell);
}

/** The rows under their headings, with tabs between the cells, as spreadsheets take them. */
export function asTable({ columns, rows }: Port): string {
  const quoted = (text: string) => (/["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = [columns.map(({ name }) => name), ...rows.map((cells) => cells.map(asText))];
  return lines.map((cells) => `${cells.map(quoted).join("\t")}\n`).join("");
}
