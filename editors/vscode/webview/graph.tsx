/** The pipeline as boxes, with row counts on the edges between them. */
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { NodeChanges, PortAddress, PreviewNode } from "../src/protocol";
import { Counts } from "./changes";
import { onKeys } from "./keys";
import { arrange, type Box, edgesOf, shapeOf, shortened } from "./layout";
import { Zoomable } from "./zoom";

interface Props {
  nodes: PreviewNode[];
  /** The nodes that differ from HEAD. */
  changed: NodeChanges[];
  node: PreviewNode;
  port: string | null;
  choose(address: PortAddress, focusText?: boolean): void;
}

export function Graph({ nodes, changed, node, port, choose }: Props) {
  const edges = useMemo(() => edgesOf(nodes), [nodes]);
  const shape = useMemo(() => shapeOf(nodes, edges), [nodes, edges]);
  const { width, height, boxes, routes } = useMemo(() => arrange(shape), [JSON.stringify(shape)]);
  const picture = useRef<HTMLDivElement>(null);
  const at = nodes.indexOf(node);

  useLayoutEffect(() => {
    picture.current?.querySelector(".box.chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [node.name, width]);
  useEffect(() => {
    if (document.hasFocus()) picture.current?.focus({ preventScroll: true });
  }, []);

  const go = (name: string | null | undefined) => name && choose({ node: name, port: null });
  const keys = onKeys({
    ArrowLeft: () => node.inputs[0] && choose(node.inputs[0]),
    ArrowRight: () => go(edges.find(({ from, to }) => from.node === node.name && to)?.to),
    ArrowUp: () => go(nodes[at - 1]?.name),
    ArrowDown: () => go(nodes[at + 1]?.name),
    Home: () => go(nodes[0]?.name),
    End: () => go(nodes.at(-1)?.name),
    Enter: () => choose({ node: node.name, port }, true),
  });

  return (
    <Zoomable
      width={width}
      height={height}
      frame={picture}
      attributes={{
        class: "graph",
        role: "listbox",
        "aria-label": "Nodes",
        "aria-activedescendant": `node-${at}`,
        tabIndex: 0,
        onKeyDown: keys,
      }}
    >
      <marker
        id="arrow"
        viewBox="0 0 6 6"
        refX="6"
        refY="3"
        markerWidth="7"
        markerHeight="7"
        markerUnits="userSpaceOnUse"
      >
        <path d="M0,0 L6,3 L0,6 z" />
      </marker>
      {edges.map(({ from, to, label }, index) => {
        const route = routes[index];
        const chosen = from.node === node.name && from.port === port;
        return (
          route && (
            // biome-ignore lint/a11y/noStaticElementInteractions: the keyboard chooses a port above the table
            <g
              class={`edge${chosen ? " chosen" : ""}${to === null ? " loose" : ""}`}
              onClick={() => choose(from)}
            >
              {to === null && <title>Nothing reads this port</title>}
              <path d={route.path} marker-end="url(#arrow)" />
              <rect {...corner(route.label)} rx={9} />
              <text x={route.label.x} y={route.label.y}>
                {label}
              </text>
            </g>
          )
        );
      })}
      {nodes.map((each, index) => {
        const box = boxes[index];
        return (
          box && (
            <NodeBox
              id={`node-${index}`}
              node={each}
              changes={changed.find(({ name }) => name === each.name)}
              box={box}
              chosen={each === node}
              onClick={() => go(each.name)}
            />
          )
        );
      })}
    </Zoomable>
  );
}

interface BoxProps {
  id: string;
  node: PreviewNode;
  changes: NodeChanges | undefined;
  box: Box;
  chosen: boolean;
  onClick(): void;
}

function NodeBox({ id, node, changes, box, chosen, onClick }: BoxProps) {
  const { x, y, width, height } = corner(box);
  return (
    <g
      id={id}
      role="option"
      aria-selected={chosen}
      class={`box${chosen ? " chosen" : ""}${node.problem ? " stopped" : ""}`}
      data-type={node.type}
      transform={`translate(${x} ${y})`}
      onClick={onClick}
    >
      <title>{`${node.name}, ${node.type}: ${node.problem ?? node.summary}`}</title>
      <rect width={width} height={height} rx={7} />
      <text class="type" x={13} y={14}>
        {node.fixture ? "fixture" : node.type}
      </text>
      {node.approximate && (
        <text class="approximate" x={width - 13} y={10}>
          ≈
        </text>
      )}
      <text class="name" x={13} y={29}>
        {shortened(node.name)}
      </text>
      {changes && <Counts changes={changes} x={2} y={height + 8} />}
    </g>
  );
}

function corner({ x, y, width, height }: Box) {
  return { x: x - width / 2, y: y - height / 2, width, height };
}
