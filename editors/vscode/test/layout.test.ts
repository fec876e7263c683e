import assert from "node:assert/strict";
import { test } from "node:test";
import type { PreviewNode } from "../src/protocol";
import { arrange, edgesOf, shapeOf } from "../webview/layout";

function node(name: string, inputs: string[], ports: (string | null)[] = [null]): PreviewNode {
  return {
    ...{ name, type: "transform", line: 1, end_line: 1, name_line: 1 },
    ...{ problem: null, sampled: false, approximate: false, summary: "", rules: [] },
    inputs: inputs.map((input) => ({ node: input, port: null })),
    ports: ports.map((port) => ({
      name: port,
      row_count: 1200,
      columns: [],
      headings: [],
      rows: [],
      texts: [],
      marks: [],
    })),
  };
}

function leftEdges(nodes: PreviewNode[]): number[] {
  return arrange(shapeOf(nodes, edgesOf(nodes))).boxes.map(({ x, width }) => x - width / 2);
}

test("a port that nothing reads gets a loose edge, and an unknown input gets none", () => {
  const edges = edgesOf([node("cull", ["nope"], [null, "review"]), node("out", ["cull"])]);
  assert.deepEqual(
    edges.map(({ to, label }) => [to, label]),
    [
      [null, "review 1,200"],
      ["out", "1,200"],
    ],
  );
});

test("readers stand in their order, from the top", () => {
  const nodes = [node("in", []), node("a", ["in"]), node("b", ["in"]), node("c", ["in"])];
  const heights = arrange(shapeOf(nodes, edgesOf(nodes)))
    .boxes.slice(1)
    .map(({ y }) => y);
  assert.deepEqual(
    heights,
    heights.toSorted((a, b) => a - b),
  );
});

test("cycles and odd names are laid out", () => {
  const nodes = [node("__proto__", ["constructor"]), node("constructor", ["__proto__", "constructor"])];
  assert.ok(leftEdges(nodes).every(Number.isFinite));
});

test("a long chain runs from left to right", () => {
  const edges = leftEdges(Array.from({ length: 1500 }, (_, at) => node(`n${at}`, [`n${at - 1}`])));
  assert.deepEqual(
    edges,
    edges.toSorted((a, b) => a - b),
  );
  assert.equal(new Set(edges).size, 1500);
});
