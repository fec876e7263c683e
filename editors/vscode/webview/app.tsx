/** The whole panel: the graph above, the chosen node below, and under that a row's trace. */
import { useEffect, useRef, useState } from "preact/hooks";
import type { ToView } from "../src/panel/messages";
import type { PortAddress } from "../src/protocol";
import { Banners } from "./banners";
import { ChangesView, ComparisonBanner, useChanges } from "./changes";
import { Graph } from "./graph";
import { restore, save, send, useMessages } from "./host";
import { NodeView } from "./node";
import { PortView } from "./port";
import { holds, nodeAt } from "./selection";
import { TenantBanner } from "./tenant";
import { TraceView, useTrace } from "./trace";
import { Sentence } from "./words";

type Content = Extract<ToView, { kind: "preview" | "notice" }>;

export function App() {
  const [uri, setUri] = useState<string>();
  const [content, setContent] = useState<Content>({ kind: "notice", text: "Running the pipeline…" });
  const [line, setLine] = useState(1);

  useMessages((message) => {
    if (message.kind === "document") setUri(message.uri);
    if (message.kind === "cursor") setLine(message.line);
    if (message.kind === "preview" || message.kind === "notice") setContent(message);
  });
  useEffect(() => send({ kind: "ready" }), []);

  return <Pipeline key={uri} uri={uri} content={content} line={line} setLine={setLine} />;
}

interface Props {
  uri: string | undefined;
  content: Content;
  line: number;
  setLine(line: number): void;
}

/** Holds what outlasts a change of node, and text that does not parse: the search and the trace. */
function Pipeline({ uri, content, line, setLine }: Props) {
  const [chosen, setChosen] = useState<PortAddress>();
  const [search, setSearch] = useState(() => (restore()?.uri === uri && restore()?.search) || "");
  useEffect(() => void (uri && save({ uri, search })), [uri, search]);

  // A question may read the whole files, so it is not asked again until the pass has.
  const settled = useRef(content);
  if (content.kind === "preview" && content.preview.pass?.state !== "running") settled.current = content;
  const tracing = useTrace(settled.current);
  const changed = useChanges(content.kind === "preview" ? content.preview.comparison : undefined);

  if (content.kind === "notice") return <Notice text={content.text} />;
  const { preview, whole } = content;
  const node = nodeAt(preview.nodes, line, chosen?.node);
  const port =
    node?.ports.find(({ name }) => chosen?.node === node.name && chosen.port === name) ?? node?.ports[0];
  const changes = changed.find(({ name }) => name === node?.name);

  function choose(address: PortAddress, focus = false): void {
    const target = preview.nodes.find(({ name }) => name === address.node);
    if (!target) return;
    setChosen(address);
    setLine(target.name_line);
    send({ kind: "reveal", line: target.name_line, focus });
  }

  return (
    <>
      {preview.tenant && <TenantBanner tenant={preview.tenant} />}
      {node ? (
        <>
          <Banners preview={preview} whole={whole} />
          {preview.comparison && <ComparisonBanner comparison={preview.comparison} />}
          <Graph
            nodes={preview.nodes}
            changed={changed}
            node={node}
            port={port?.name ?? null}
            choose={choose}
          />
          <NodeView
            node={node}
            findings={preview.findings.filter((finding) => holds(node, finding.line))}
            setSearch={setSearch}
          >
            {changes ? (
              <ChangesView changes={changes} busy={preview.comparison?.state === "running"} />
            ) : (
              <PortView
                node={node}
                port={port}
                search={search}
                revision={settled.current}
                traced={tracing.stale ? undefined : tracing.traced}
                setSearch={setSearch}
                trace={tracing.trace}
                choose={choose}
                choosePort={(name) => setChosen({ node: node.name, port: name })}
              />
            )}
          </NodeView>
        </>
      ) : (
        <Notice text={preview.problem ?? "This pipeline has no nodes yet."} />
      )}
      <TraceView tracing={tracing} choose={choose} />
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
