/** The whole panel: the graph above, the chosen node below. */
import { useEffect, useState } from "preact/hooks";
import type { ToView } from "../src/panel/messages";
import type { PortAddress } from "../src/protocol";
import { Banners } from "./banners";
import { Graph } from "./graph";
import { send, useMessages } from "./host";
import { NodeView } from "./node";
import { holds, nodeAt } from "./selection";
import { Sentence } from "./words";

type Content = Extract<ToView, { kind: "preview" | "notice" }>;

export function App() {
  const [content, setContent] = useState<Content>({ kind: "notice", text: "Running the pipeline…" });
  const [line, setLine] = useState(1);
  const [chosen, setChosen] = useState<PortAddress>();

  useMessages((message) => {
    if (message.kind === "cursor") setLine(message.line);
    else if (message.kind !== "trace") setContent(message);
  });
  useEffect(() => send({ kind: "ready" }), []);

  if (content.kind === "notice") return <Notice text={content.text} />;
  const { preview, whole } = content;
  const node = nodeAt(preview.nodes, line, chosen?.node);
  if (!node) return <Notice text={preview.problem ?? "This pipeline has no nodes yet."} />;
  const port =
    node.ports.find(({ name }) => chosen?.node === node.name && chosen.port === name) ?? node.ports[0];

  function choose(address: PortAddress, focus = false): void {
    const target = preview.nodes.find(({ name }) => name === address.node);
    if (!target) return;
    setChosen(address);
    setLine(target.name_line);
    send({ kind: "reveal", line: target.name_line, focus });
  }

  return (
    <>
      <Banners preview={preview} whole={whole} />
      <Graph nodes={preview.nodes} node={node} port={port?.name ?? null} choose={choose} />
      <NodeView
        key={node.name}
        node={node}
        port={port}
        findings={preview.findings.filter((finding) => holds(node, finding.line))}
        choose={choose}
        choosePort={(name) => setChosen({ node: node.name, port: name })}
      />
    </>
  );
}

function Notice({ text }: { text: string }) {
  return (
    <p class="notice" role="status">
      <Sentence text={text} />
    </p>
  );
}
