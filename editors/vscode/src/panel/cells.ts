const QUOTED = /"[^"]*"/g;
const DELIMITERS = ["\t", ";", "|", ","];

/** Where a cell, counted from 1, lies in a line of a CSV file; the whole line if that is not clear. */
export function cellSpan(line: string, cell: number): [start: number, end: number] {
  const masked = line.replace(QUOTED, (quoted) => "_".repeat(quoted.length));
  const splits = DELIMITERS.map((delimiter) => masked.split(delimiter));
  const cells = splits.reduce((best, split) => (split.length > best.length ? split : best));
  const found = cells[cell - 1];
  if (found === undefined) return [0, line.length];
  const start = cells.slice(0, cell - 1).reduce((sum, before) => sum + before.length + 1, 0);
  return [start, start + found.length];
}
