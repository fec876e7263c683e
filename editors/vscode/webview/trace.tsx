/** How a cell got its value, what each node did to its row, and where the row came from. */
import { useRef, useState } from "preact/hooks";
import type { PortAddress, Trace, TraceQuestion } from "../src/protocol";
import { Explanation } from "./explanation";
import { useAnswer } from "./host";
import { usePanelKeys } from "./keys";
import { Places } from "./places";
import { count, portName, Sentence } from "./words";

type Tracing = ReturnType<typeof useTrace>;

/** The trace follows edits for as long as its number is that of the same row, and is then kept as it was. */
export function useTrace(revision: unknown) {
  const [traced, setTraced] = useState<TraceQuestion>();
  const { answer, waiting } = useAnswer(traced, revision);
  const kept = useRef<Trace>(undefined);

  const fresh = waiting ? undefined : answer;
  const origin = (trace: Trace) => JSON.stringify(trace.sources);
  if (fresh?.result && origin(fresh.result) === origin(kept.current ?? fresh.result))
    kept.current = fresh.result;

  function trace(question?: TraceQuestion): void {
    kept.current = undefined;
    setTraced(question);
  }

  return {
    traced,
    trace,
    shown: kept.current,
    stale: !!fresh && !!kept.current && kept.current !== fresh.result,
    notice: fresh ? (fresh.failure ?? "There is no trace of this row.") : "Following the row…",
  };
}

interface Props {
  tracing: Tracing;
  choose(address: PortAddress): void;
}

export function TraceView({ tracing: { traced, trace, shown, stale, notice }, choose }: Props) {
  usePanelKeys({ Escape: () => trace() });
  if (!traced) return null;
  return (
    <aside class="trace" aria-label="Trace" aria-live="polite">
      <header>
        <h2>
          {traced.column !== undefined && <Sentence text={`\`${traced.column}\` in row `} />}
          {traced.column === undefined && "Row "}
          {count(traced.row + 1)} of <code>{portName(traced)}</code>
        </h2>
        {stale && <span class="stale">as it was before the rows changed</span>}
        <span class="buttons">
          <button type="button" aria-label="Close the trace" title="Close (Escape)" onClick={() => trace()}>
            ×
          </button>
        </span>
      </header>
      <div class="parts">
        {shown?.explanation && <Explanation key={JSON.stringify(traced)} entries={shown.explanation} />}
        {shown ? <Steps key={traced.row} trace={shown} choose={choose} /> : <p>{notice}</p>}
      </div>
    </aside>
  );
}

function Steps({ trace, choose }: { trace: Trace; choose: Props["choose"] }) {
  return (
    <section>
      {trace.explanation && <h3>The row</h3>}
      <ol class="steps">
        {trace.steps.map((step) => (
          <li>
            <button
              type="button"
              class="step link"
              onClick={() => choose({ node: step.node, port: step.port })}
            >
              {portName(step)}
            </button>
            <Sentence text={step.text} />
          </li>
        ))}
      </ol>
      {trace.sources.length > 0 && (
        <p class="sources">
          From <Places places={trace.sources} unlisted={trace.folded} />
        </p>
      )}
    </section>
  );
}
