import assert from "node:assert/strict";
import { test } from "node:test";
import type { Cell, Port } from "../src/protocol";
import { listRows, type Order } from "../webview/rows";

function port(type: string, cells: Cell[], groups: number[] = []): Port {
  return {
    name: null,
    row_count: cells.length,
    columns: [{ name: "a", type }],
    headings: ["a"],
    rows: cells.map((cell) => [cell]),
    texts: cells.map((cell) => [String(cell)]),
    marks: cells.map((_, at) => ({ group: groups[at] ?? null, changed: [], synthesized: false })),
  };
}

function sorted(type: string, cells: Cell[], direction: Order["direction"] = "ascending"): Cell[] {
  return listRows(port(type, cells), "", { column: "a", direction }).flatMap((row) => row.cells);
}

test("decimals sort by value, though they come as text", () => {
  assert.deepEqual(sorted("decimal", ["10.5", "-2", "9.75", "9.8"]), ["-2", "9.75", "9.8", "10.5"]);
});

test("integers too long for a float keep their order", () => {
  const inOrder = ["-9007199254740993", "-9007199254740992", 1, "9007199254740992", "9007199254740993"];
  assert.deepEqual(sorted("int", inOrder.toReversed()), inOrder);
});

test("nulls come last in both directions", () => {
  assert.deepEqual(sorted("int?", [null, 2, 1]), [1, 2, null]);
  assert.deepEqual(sorted("int?", [1, null, 2], "descending"), [2, 1, null]);
});

test("the filter needs every word, and a row keeps its place in the port", () => {
  const rows = listRows(port("string", ["red door", "Red Roof", "blue roof"]), "roof  RED");
  assert.deepEqual(
    rows.map((row) => row.index),
    [1],
  );
});

test("the band flips from one group to the next", () => {
  const rows = listRows(port("int", [1, 2, 3, 4], [0, 0, 2, 4]), "");
  assert.deepEqual(
    rows.map((row) => row.banded),
    [false, false, true, false],
  );
});
