/** Where a row came from, and what touched it on the way. */
import { useEffect, useState } from "preact/hooks";
import type { Port, PortAddress, Trace } from "../src/protocol";
import { send, useMessages } from "./host";
import { Sentence } from "./words";

interface Props {
  node: string;
  port: Port;
  row: number;
  choose(address: PortAddress): void;
  close(): void;
}

export function TraceView({ node, port, row, choose, close }: Props) {
  const [answer, setAnswer] = useState<{ row: number; trace: Trace | null }>();

  useMessages((message) => {
    if (message.kind !== "trace") return;
    const { of, trace } = message;
    if (of.node === node && of.port === port.name && of.row === row) setAnswer({ row, trace });
  });
  // Each new preview brings a new `port`, so the trace follows edits too.
  useEffect(() => send({ kind: "trace", of: { node, port: port.name, row } }), [node, port, row]);

  const trace = answer?.row === row ? answer.trace : undefined;
  return (
    <aside class="trace" aria-label="Trace" aria-live="polite">
      <header>
        <h2>Trace of row {row + 1}</h2>
        <button
          type="button"
          class="close"
          aria-label="Close the trace"
          title="Close (Escape)"
          onClick={close}
        >
          ×
        </button>
      </header>
      {trace === undefined && <p>Following the row…</p>}
      {trace === null && <p>There is no trace of this row.</p>}
      {trace && (
        <ol>
          {trace.sources.length > 0 && (
            <li>
              <span class="step">from</span>
              <span class="sources">
                {trace.sources.map(({ path, line }) => (
                  <button type="button" class="link" onClick={() => send({ kind: "open", path, line })}>
                    {path}:{line}
                  </button>
                ))}
              </span>
            </li>
          )}
          {trace.steps.map((step) => (
            <li>
              <button
                type="button"
                class="step link"
                onClick={() => choose({ node: step.node, port: step.port })}
              >
                {step.port ? `${step.node}.${step.port}` : step.node}
              </button>
              <Sentence text={step.text} />
            </li>
          ))}
        </ol>
      )}
    </aside>
  );
}
