/** A port's rows as the table lists them: filtered, sorted and banded. */
import type { Cell, Column, Mark, Port } from "../src/protocol";

export interface Row {
  /** The row's place in the port, whatever the order on show. */
  index: number;
  cells: Cell[];
  texts: string[];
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
    .map((cells, index) => ({
      index,
      cells,
      texts: port.texts[index] ?? [],
      mark: port.marks[index],
      banded: false,
    }))
    .filter(({ texts }) => words.every((word) => texts.some((text) => text.toLowerCase().includes(word))));

  const at = port.columns.findIndex(({ name }) => name === order?.column);
  const column = port.columns[at];
  if (column) {
    const sign = order?.direction === "descending" ? -1 : 1;
    rows.sort((first, second) => compare(first, second, at, column, sign));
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

function compare(first: Row, second: Row, at: number, column: Column, direction: number): number {
  const [a = null, b = null] = [first.cells[at], second.cells[at]];
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  // Decimals and long integers come as strings; their digits decide where a float cannot.
  const numbers = isNumeric(column) || (typeof a === "number" && typeof b === "number");
  const sign = numbers && Number(a) < 0 ? -1 : 1;
  const byText = sign * natural.compare(first.texts[at] ?? "", second.texts[at] ?? "");
  return direction * ((numbers && Number(a) - Number(b)) || byText);
}
