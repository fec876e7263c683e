/** One node: what it did, and what the run found in it. Its rows follow. */
import type { ComponentChildren } from "preact";
import type { Finding, PreviewNode } from "../src/protocol";
import { send } from "./host";
import { Places } from "./places";
import { Sentence } from "./words";

interface Props {
  node: PreviewNode;
  findings: Finding[];
  setSearch(search: string): void;
  children: ComponentChildren;
}

export function NodeView({ node, findings, setSearch, children }: Props) {
  return (
    <section class="node" data-type={node.type}>
      <header>
        <h1>{node.name}</h1>
        <span class="type">{node.type}</span>
        <span class="summary" role="status">
          {node.summary}
        </span>
      </header>
      {node.fixture && (
        <p class="banner caveat">
          <span>
            The fixture <code>{node.fixture}</code> stands in here. A run reads the source's own file.
          </span>
        </p>
      )}
      {node.approximate && (
        <p class="banner caveat warning">
          ≈ These rows are approximate: they depend on rows that the sample does not hold.
        </p>
      )}
      {node.rules.length > 0 && (
        <ul class="rules" aria-label="Rules">
          {node.rules.map(({ name, fired, summary }) => (
            <li class={fired ? "fired" : ""}>
              <code>{name}</code> {summary}
            </li>
          ))}
        </ul>
      )}
      <Lookups node={node} setSearch={setSearch} />
      {findings.length > 0 && (
        <ul class="findings" aria-label="Findings">
          {findings.map(({ severity, message, line, rows }) => (
            <li class={`banner ${severity}`}>
              <span>
                <Sentence text={message} />
                {rows.length > 0 && <Places places={rows} />}
              </span>
              {rows.length === 0 && (
                <button
                  type="button"
                  class="link"
                  onClick={() => send({ kind: "reveal", line, focus: true })}
                >
                  line {line}
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
      {children}
    </section>
  );
}

/** For each lookup input of a combine, the rows that found no match or several. */
function Lookups({ node, setSearch }: Pick<Props, "node" | "setSearch">) {
  if (!node.lookups?.length) return null;
  return (
    <ul class="findings" aria-label="Lookups">
      {node.lookups.map(({ input, several, summary }) => {
        const misses = node.misses?.find((each) => each.input === input);
        const key = misses?.keys[0]?.find((part) => part !== null);
        return (
          <li class={`banner ${misses?.count || several ? "warning" : "success"}`}>
            <span>
              <code>{input}</code>: <Sentence text={summary} />
            </span>
            {key !== undefined && (
              <button type="button" class="link" onClick={() => setSearch(`"${key}"`)}>
                Find the first
              </button>
            )}
          </li>
        );
      })}
    </ul>
  );
}
