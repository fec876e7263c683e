import assert from "node:assert/strict";
import { test } from "node:test";
import { cellSpan } from "../src/panel/cells";
import type { Cell, Port } from "../src/protocol";
import { asTable, listRows } from "../webview/rows";

function port(type: string, cells: Cell[], groups: number[] = []): Port {
  return {
    name: null,
    row_count: cells.length,
    columns: [{ name: "a", type }],
    headings: ["a"],
    rows: cells.map((cell) => [cell]),
    texts: cells.map((cell) => [String(cell)]),
    marks: cells.map((_, at) => ({
      row: 10 * at + 1,
      group: groups[at] ?? null,
      changed: [],
      synthesized: false,
    })),
  };
}

test("a row keeps its place in the port", () => {
  assert.deepEqual(
    listRows(port("int", [1, 2])).map((row) => row.index),
    [0, 10],
  );
});

test("copied rows hold the values in full, quoted as a spreadsheet expects", () => {
  const copied = asTable(port("string", ["007", 'a\t"b"', null, 1.5, ["x"]]));
  assert.equal(copied, 'a\n007\n"a\t""b"""\n\n1.5\n"[""x""]"\n');
});

test("a cell is found in its line, past quoted delimiters", () => {
  const cell = (line: string, number: number) => line.slice(...cellSpan(line, number));
  assert.equal(cell('1,"a, ""b""",5', 3), "5");
  assert.equal(cell("x;1,5;y", 2), "1,5");
  assert.equal(cell("x,y", 3), "x,y");
});

test("the band flips from one group to the next", () => {
  const rows = listRows(port("int", [1, 2, 3, 4], [0, 0, 2, 4]));
  assert.deepEqual(
    rows.map((row) => row.banded),
    [false, false, true, false],
  );
});
