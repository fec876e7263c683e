/** One port: the choice of ports, the search, and a page of rows. */
import { useMemo, useState } from "preact/hooks";
import { PAGE_ROWS } from "../src/panel/messages";
import type { Port, PortAddress, PreviewNode, RowsQuestion, Sort, TraceQuestion } from "../src/protocol";
import { Footer } from "./footer";
import { useAnswer } from "./host";
import { listRows, nextSort } from "./rows";
import { SearchBox } from "./search";
import { Table } from "./table";
import { count, portName, Sentence } from "./words";

interface Props {
  node: PreviewNode;
  port: Port | undefined;
  search: string;
  /** Changes when the server's rows may have. */
  revision: unknown;
  traced: TraceQuestion | undefined;
  setSearch(search: string): void;
  trace(question: TraceQuestion): void;
  choose(address: PortAddress): void;
  choosePort(name: string | null): void;
}

export function PortView({
  node,
  port,
  search,
  revision,
  traced,
  setSearch,
  trace,
  choose,
  choosePort,
}: Props) {
  const address = { node: node.name, port: port?.name ?? null };
  const [wantedSort, setSort] = useState<Sort>();
  const sort = port?.columns.some(({ name }) => name === wantedSort?.column) ? wantedSort : undefined;
  // Another port, search or order starts at its first page.
  const listing = JSON.stringify([address, search, sort]);
  const [paged, setPaged] = useState({ listing, offset: 0 });
  const offset = paged.listing === listing ? paged.offset : 0;

  // The preview holds the first page already.
  const question: RowsQuestion | undefined =
    port && (search || sort || offset)
      ? { method: "clinker/rows", ...address, search, sort, offset, rows: PAGE_ROWS }
      : undefined;
  const { answer, waiting } = useAnswer(question, revision);
  const here = answer?.question.node === address.node && answer.question.port === address.port;
  const found = (here && answer.result) || undefined;
  const problem = waiting ? undefined : (answer?.failure ?? found?.problem);
  const shown = found && !found.problem ? found : port;
  const whole = shown === found;
  const rows = useMemo(() => (shown ? listRows(shown) : []), [shown]);
  const tracedHere = traced?.node === address.node && traced.port === address.port;

  return (
    <>
      <div class="toolbar">
        <Ports ports={node.ports} chosen={port} choose={choosePort} />
        <SearchBox search={search} searched={waiting ? null : found?.searched} setSearch={setSearch} />
      </div>
      {problem && (
        <p class="banner error" role="alert">
          <Sentence text={problem} />
        </p>
      )}
      {shown ? (
        <>
          <Table
            key={portName(address)}
            page={whole ? JSON.stringify(answer?.question) : ""}
            port={shown}
            rows={problem ? [] : rows}
            sort={sort}
            busy={waiting}
            traced={tracedHere && (traced.whole === whole || !node.sampled) ? traced : undefined}
            sortBy={(column) => setSort(nextSort(sort, column))}
            trace={(row, column) => trace({ method: "clinker/trace", ...address, row, column, whole })}
          >
            {!waiting && !problem && found?.matched === 0 && search && (
              <NoMatch node={node} choose={choose} />
            )}
          </Table>
          {!problem && (
            <Footer
              port={shown}
              rows={rows}
              offset={offset}
              matched={whole && found?.searched ? found.matched : undefined}
              sampled={node.sampled && !whole}
              busy={waiting}
              turnTo={(offset) => setPaged({ listing, offset })}
            />
          )}
        </>
      ) : (
        <p class="notice">
          <Sentence text={node.problem ?? "This node has no rows."} />
        </p>
      )}
    </>
  );
}

interface PortsProps {
  ports: Port[];
  chosen: Port | undefined;
  choose(name: string | null): void;
}

function Ports({ ports, chosen, choose }: PortsProps) {
  if (ports.every(({ name }) => name === null)) return null;
  return (
    <fieldset class="ports" aria-label="Port">
      {ports.map(({ name, row_count }) => (
        <label>
          <input type="radio" name="port" checked={name === chosen?.name} onChange={() => choose(name)} />
          {name ?? "main"} <span class="count">{count(row_count)}</span>
        </label>
      ))}
    </fieldset>
  );
}

/** Leads up the graph, to where a row that is gone was still there. */
function NoMatch({ node, choose }: Pick<Props, "node" | "choose">) {
  return (
    <p class="notice">
      No row matches here.
      {node.inputs.length > 0 && (
        <>
          {" To see why a row is gone, trace it in "}
          {node.inputs.map((input, at) => (
            <>
              {at > 0 && " or "}
              <button type="button" class="link" onClick={() => choose(input)}>
                <code>{portName(input)}</code>
              </button>
            </>
          ))}
          .
        </>
      )}
    </p>
  );
}
