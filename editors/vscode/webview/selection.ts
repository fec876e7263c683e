/** Which node the panel shows. The editor's cursor decides, so choosing a node means moving the cursor. */
import type { PreviewNode } from "../src/protocol";

export function holds(node: PreviewNode, line: number): boolean {
  return node.line <= line && line <= node.end_line;
}

/** The node at or above a line. `chosen` settles it where several nodes share the line. */
export function nodeAt(nodes: PreviewNode[], line: number, chosen?: string): PreviewNode | undefined {
  const inTextOrder = nodes.toSorted((a, b) => a.line - b.line);
  return (
    nodes.find((node) => node.name === chosen && holds(node, line)) ??
    inTextOrder.findLast((node) => node.line <= line) ??
    inTextOrder[0]
  );
}
