/** One node: what it did, what the run found in it, and the rows of one port. */
import type { Finding, Port, PortAddress, PreviewNode } from "../src/protocol";
import { send } from "./host";
import { PortView } from "./port";
import { Sentence } from "./words";

interface Props {
  node: PreviewNode;
  port: Port | undefined;
  findings: Finding[];
  choose(address: PortAddress): void;
  choosePort(name: string | null): void;
}

export function NodeView({ node, port, findings, choose, choosePort }: Props) {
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
      {findings.length > 0 && (
        <ul class="findings" aria-label="Findings">
          {findings.map(({ severity, message, line }) => (
            <li class={`banner ${severity}`}>
              <Sentence text={message} />
              <button type="button" class="link" onClick={() => send({ kind: "reveal", line, focus: true })}>
                line {line}
              </button>
            </li>
          ))}
        </ul>
      )}
      {port ? (
        <PortView node={node} port={port} choose={choose} choosePort={choosePort} />
      ) : (
        <p class="notice">
          <Sentence text={node.problem ?? "This node has no rows."} />
        </p>
      )}
    </section>
  );
}
