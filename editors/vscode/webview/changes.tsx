/** The comparison with HEAD: how it stands, and a node's rows that differ. */
import { useRef } from "preact/hooks";
import type { Comparison, NodeChanges, PortChanges } from "../src/protocol";
import { send } from "./host";
import { Sentence } from "./words";

const SIGNS = { added: "+", removed: "−", changed: "~" };
const KINDS = ["added", "removed", "changed"] as const;

/** The nodes that differ. The last result stays while the next is on its way, so that the table does not jump. */
export function useChanges(comparison: Comparison | undefined): NodeChanges[] {
  const nodes = useRef<NodeChanges[]>([]);
  if (comparison?.state !== "running") nodes.current = comparison?.nodes ?? [];
  return nodes.current;
}

export function ComparisonBanner({ comparison }: { comparison: Comparison }) {
  const { state, problem, summary, nodes } = comparison;
  const tone = state === "running" ? "info" : problem ? "error" : nodes.length ? "warning" : "success";
  const text =
    state === "running" ? "Comparing with HEAD…" : problem ? `Not compared: ${problem}.` : `${summary}.`;
  return (
    <p class={`banner ${tone}`} role="status">
      <Sentence text={text} />
      <button type="button" class="action" onClick={() => send({ kind: "stopComparing" })}>
        Stop comparing
      </button>
    </p>
  );
}

/** The counts under a node's box in the graph. */
export function Counts({ changes, x, y }: { changes: NodeChanges; x: number; y: number }) {
  const counts = KINDS.map(
    (kind) => [kind, changes.ports.reduce((sum, port) => sum + port[kind], 0)] as const,
  );
  const some = counts.filter(([, count]) => count > 0);
  return (
    <text class="counts" x={x} y={y}>
      {some.map(([kind, count]) => (
        <tspan data-change={kind}>{`${SIGNS[kind]}${count.toLocaleString("en")} `}</tspan>
      ))}
      {some.length === 0 && <tspan data-change="changed">columns</tspan>}
    </text>
  );
}

export function ChangesView({ changes, busy }: { changes: NodeChanges; busy: boolean }) {
  return (
    <>
      {changes.ports.map((port) => (
        <>
          <p class="changes-summary">
            {port.name && <code>{port.name}</code>} vs HEAD: {port.summary}
          </p>
          {port.rows.length > 0 && <ChangesTable port={port} busy={busy} />}
        </>
      ))}
    </>
  );
}

function ChangesTable({ port, busy }: { port: PortChanges; busy: boolean }) {
  const more = port.added + port.removed + port.changed - port.rows.length;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="table changes" tabIndex={0} aria-busy={busy}>
      <table aria-label="Rows that differ from HEAD">
        <thead>
          <tr>
            <th class="number" scope="col" aria-label="Change" />
            {port.headings.map((heading) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {port.rows.map(({ change, texts, old }) => (
            <tr data-change={change}>
              <th class="number" scope="row" aria-label={change}>
                {SIGNS[change]}
              </th>
              {texts.map((text, at) =>
                typeof old[at] === "string" ? (
                  <td title={`${old[at]} → ${text}`}>
                    <del>{old[at]}</del> → <ins class="changed">{text}</ins>
                  </td>
                ) : (
                  <td>{text}</td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {more > 0 && <p class="changes-summary">… {more.toLocaleString("en")} more</p>}
    </div>
  );
}
