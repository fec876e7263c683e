/** One port: the choice of ports, the filter, the table and a row's trace. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Port, PortAddress, PreviewNode } from "../src/protocol";
import { send } from "./host";
import { onKeys } from "./keys";
import { listRows, nextOrder, type Order, type Row } from "./rows";
import { Table } from "./table";
import { TraceView } from "./trace";
import { count, counted } from "./words";

interface Props {
  node: PreviewNode;
  port: Port;
  choose(address: PortAddress): void;
  choosePort(name: string | null): void;
}

export function PortView({ node, port, choose, choosePort }: Props) {
  const [filter, setFilter] = useState("");
  const [order, setOrder] = useState<Order>();
  const [traced, setTraced] = useState<number>();
  const rows = useMemo(() => listRows(port, filter, order), [port, filter, order]);
  const filterBox = useRef<HTMLInputElement>(null);
  const closeTrace = () => setTraced(undefined);

  useEffect(closeTrace, [port.name]);
  useEffect(() => {
    const keys = onKeys({ "/": () => filterBox.current?.focus(), Escape: closeTrace });
    const listener = (event: KeyboardEvent) => event.target === filterBox.current || keys(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);

  return (
    <>
      <div class="toolbar">
        {node.ports.some(({ name }) => name !== null) && (
          <fieldset class="ports" aria-label="Port">
            {node.ports.map(({ name, row_count }) => (
              <label>
                <input
                  type="radio"
                  name="port"
                  checked={name === port.name}
                  onChange={() => choosePort(name)}
                />
                {name ?? "main"} <span class="count">{count(row_count)}</span>
              </label>
            ))}
          </fieldset>
        )}
        <input
          ref={filterBox}
          type="search"
          placeholder="Filter rows ( / )"
          aria-label="Filter rows"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </div>
      <Table
        columns={port.columns}
        headings={port.headings}
        rows={rows}
        order={order}
        traced={traced}
        sort={(column) => setOrder(nextOrder(order, column))}
        trace={setTraced}
      />
      <Footer port={port} rows={rows} sampled={node.sampled} />
      {traced !== undefined && traced < port.rows.length && (
        <TraceView node={node.name} port={port} row={traced} choose={choose} close={closeTrace} />
      )}
    </>
  );
}

function Footer({ port, rows, sampled }: { port: Port; rows: Row[]; sampled: boolean }) {
  const partial = port.rows.length < port.row_count;
  return (
    <footer>
      <span role="status">
        {rows.length < port.rows.length && `${count(rows.length)} matching in `}
        {partial && `the first ${count(port.rows.length)} of `}
        {counted(port.row_count, "row")}
        {sampled && "* from a sample"}
      </span>
      {partial && (
        <button type="button" class="link" onClick={() => send({ kind: "more" })}>
          Load more
        </button>
      )}
      <span class="legend">
        {rows.some(({ mark }) => mark?.changed.length) && <span class="changed">changed</span>}
        {rows.some(({ mark }) => mark?.synthesized) && <span class="synthesized">+ synthesized</span>}
      </span>
    </footer>
  );
}
