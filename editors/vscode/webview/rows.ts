/** A port's rows as the table lists them: filtered, sorted and banded. */
import type { Cell, Column, Mark, Port } from "../src/protocol";

export interface Row {
  /** The row's place in the port, whatever the order on show. */
  index: number;
  cells: Cell[];
  mark: Mark | undefined;
  /** Flips from one group to the next. */
  banded: boolean;
}

export interface Order {
  column: string;
  direction: "ascending" | "descending";
}

const natural = new Intl.Collator("en", { numeric: true });

export function listRows(port: Port, filter: string, order?: Order): Row[] {
  const words = filter.toLowerCase().split(/\s+/);
  const rows = port.rows
    .map((cells, index) => ({ index, cells, mark: port.marks[index], banded: false }))
    .filter(({ cells }) =>
      words.every((word) => cells.some((cell) => textOf(cell).toLowerCase().includes(word))),
    );

  const at = port.columns.findIndex(({ name }) => name === order?.column);
  const column = port.columns[at];
  if (column) {
    const sign = order?.direction === "descending" ? -1 : 1;
    rows.sort(({ cells: { [at]: a = null } }, { cells: { [at]: b = null } }) =>
      a === null || b === null ? Number(a === null) - Number(b === null) : sign * compare(a, b, column),
    );
  }

  for (const [position, row] of rows.entries()) {
    const above = rows[position - 1];
    if (above) row.banded = above.banded !== (above.mark?.group !== row.mark?.group);
  }
  return rows;
}

/** A click on a heading sorts up, then down, then not at all. */
export function nextOrder(order: Order | undefined, column: string): Order | undefined {
  if (order?.column !== column) return { column, direction: "ascending" };
  return order.direction === "ascending" ? { column, direction: "descending" } : undefined;
}

export function isNumeric({ type }: Column): boolean {
  return /^(?:int|float|decimal|numeric)\b/.test(type);
}

/** Control characters, and those that turn the text's direction, are shown as escapes. */
export function textOf(cell: Cell): string {
  const text = typeof cell === "string" ? cell : JSON.stringify(cell);
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const named = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character];
    return named ?? `\\u{${character.charCodeAt(0).toString(16)}}`;
  });
}

function compare(a: Cell, b: Cell, column: Column): number {
  // Decimals and long integers come as strings; their digits decide where a float cannot.
  const numbers = isNumeric(column) || (typeof a === "number" && typeof b === "number");
  const sign = numbers && Number(a) < 0 ? -1 : 1;
  return (numbers && Number(a) - Number(b)) || sign * natural.compare(textOf(a), textOf(b));
}
