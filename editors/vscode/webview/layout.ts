/** Where the graph's boxes and edges go. */
import { Graph, layout } from "@dagrejs/dagre";
import type { PortAddress, PreviewNode } from "../src/protocol";
import { count } from "./words";

export interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are the centre. */
export interface Box extends Point {
  width: number;
  height: number;
}

export interface Edge {
  from: PortAddress;
  /** The node that reads the port, if any does. */
  to: string | null;
  label: string;
}

export interface Layout {
  width: number;
  height: number;
  /** In the order of the nodes. */
  boxes: Box[];
  /** In the order of the edges. */
  routes: { path: string; label: Box }[];
}

// Names and labels are set in the editor's fixed-width font, at the sizes in graph.css.
const NAME_LETTER = 7.3;
const LABEL_LETTER = 6.4;
const LONGEST_NAME = 26;

/** An edge for each input, and a loose one for each named port that nothing reads. */
export function edgesOf(nodes: PreviewNode[]): Edge[] {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const key = ({ node, port }: PortAddress) => JSON.stringify([node, port]);
  const read = new Set(nodes.flatMap((node) => node.inputs.map(key)));

  function edge(from: PortAddress, to: string | null): Edge {
    const node = byName.get(from.node);
    const port = node?.ports.find(({ name }) => name === from.port);
    const rows = port ? count(port.row_count) + (node?.sampled ? "*" : "") : "?";
    return { from, to, label: from.port ? `${shortened(from.port)} ${rows}` : rows };
  }

  return nodes.flatMap((node) => [
    ...node.inputs.filter((input) => byName.has(input.node)).map((input) => edge(input, node.name)),
    ...node.ports
      .map(({ name }) => ({ node: node.name, port: name }))
      .filter((address) => address.port !== null && !read.has(key(address)))
      .map((address) => edge(address, null)),
  ]);
}

export function shortened(name: string): string {
  const letters = [...name];
  return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : name;
}

/** All that a layout depends on. An edit that leaves it equal needs no new layout. */
export function shapeOf(nodes: PreviewNode[], edges: Edge[]) {
  const index = new Map(nodes.map((node, at) => [node.name, at]));
  return {
    widths: nodes.map(({ name, type }) => Math.max(shortened(name).length, type.length) * NAME_LETTER + 26),
    links: edges.map(({ from, to, label }) => ({
      from: `${index.get(from.node)}`,
      to: to === null ? null : `${index.get(to)}`,
      width: label.length * LABEL_LETTER + 14,
    })),
  };
}

export function arrange({ widths, links }: ReturnType<typeof shapeOf>): Layout {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 16, edgesep: 10, ranksep: 44, marginx: 16, marginy: 18 });
  for (const [at, width] of widths.entries()) graph.setNode(`${at}`, { width, height: 44 });
  const ends = links.map(({ from, to, width }, at) => ({
    v: from,
    w: to ?? `loose ${at}`,
    name: `${at}`,
    width,
  }));
  // Of a node's readers, dagre puts on top the one that it is given last.
  for (const end of ends.toReversed()) {
    if (!graph.hasNode(end.w)) graph.setNode(end.w, { width: 8, height: 20 });
    graph.setEdge(end, { width: end.width, height: 18, labelpos: "c" });
  }
  layout(graph);

  const { width, height } = graph.graph();
  const boxes: Box[] = widths.map((_, at) => graph.node(`${at}`));
  const columns = new Map<number, Box[]>();
  for (const box of boxes) columns.set(box.x, [...(columns.get(box.x) ?? []), box]);
  for (const column of columns.values()) {
    const widest = Math.max(...column.map((box) => box.width));
    for (const box of column) box.width = widest;
  }

  return {
    width,
    height,
    boxes,
    routes: ends.map((end) => {
      const label: Box & { points: Point[] } = graph.edge(end);
      const [from, to]: [Box, Box] = [graph.node(end.v), graph.node(end.w)];
      const start = { x: from.x + from.width / 2, y: from.y };
      const finish = { x: to.x - to.width / 2, y: to.y };
      // The line runs straight through its label, which hides that stretch.
      const reach = ((Math.sign(to.x - from.x) || 1) * label.width) / 2;
      const bends = label.points
        .slice(1, -1)
        .flatMap(({ x, y }) => (x === label.x ? [x - reach, x + reach] : [x]).map((x) => ({ x, y })));
      return { label, path: curve([start, ...bends, finish]) };
    }),
  };
}

/** A smooth line that runs level through each point. */
function curve(points: Point[]): string {
  return points
    .map(({ x, y }, at) => {
      const before = points[at - 1];
      if (!before) return `M${x},${y}`;
      const middle = (before.x + x) / 2;
      return `C${middle},${before.y} ${middle},${y} ${x},${y}`;
    })
    .join("");
}
