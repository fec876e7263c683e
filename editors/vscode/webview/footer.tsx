/** Under the table: which rows these are, the way to the others, and copying them. */
import { PAGE_ROWS } from "../src/panel/messages";
import type { Port } from "../src/protocol";
import { send } from "./host";
import { asTable, type Row } from "./rows";
import { count, counted } from "./words";

interface Props {
  port: Port;
  rows: Row[];
  offset: number;
  /** How many rows the search found, if there is one. */
  matched: number | undefined;
  sampled: boolean;
  busy: boolean;
  turnTo(offset: number): void;
}

export function Footer({ port, rows, offset, matched, sampled, busy, turnTo }: Props) {
  const total = matched ?? port.row_count;
  const last = Math.max(Math.ceil(total / PAGE_ROWS) - 1, 0) * PAGE_ROWS;
  const paged = last > 0 || offset > 0;
  const turns = [
    { label: "First page", sign: "«", to: 0 },
    { label: "Previous page", sign: "‹", to: Math.max(offset - PAGE_ROWS, 0) },
    { label: "Next page", sign: "›", to: Math.min(offset + PAGE_ROWS, last) },
    { label: "Last page", sign: "»", to: last },
  ];
  const status = [
    paged && rows.length > 0 && `${count(offset + 1)}–${count(offset + rows.length)} of `,
    matched !== undefined && `${count(matched)} matching in `,
    counted(port.row_count, "row"),
    sampled && "* from a sample",
  ];
  const copy = () => send({ kind: "copy", text: asTable(port), what: counted(rows.length, "row") });

  return (
    <footer>
      {paged && (
        <span class="buttons">
          {turns.map(({ label, sign, to }) => (
            <button
              type="button"
              aria-label={label}
              title={label}
              disabled={to === offset}
              onClick={() => turnTo(to)}
            >
              {sign}
            </button>
          ))}
        </span>
      )}
      <span role="status">{busy ? "Reading the whole files…" : status.filter(Boolean).join("")}</span>
      <span class="legend">
        {rows.some(({ mark }) => mark?.changed.length) && <span class="changed">changed</span>}
        {rows.some(({ mark }) => mark?.synthesized) && <span class="synthesized">+ synthesized</span>}
      </span>
      {rows.length > 0 && !busy && (
        <button type="button" class="link" onClick={copy}>
          Copy rows
        </button>
      )}
    </footer>
  );
}
