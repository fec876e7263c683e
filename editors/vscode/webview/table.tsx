/** The rows. The body is one tab stop, and the arrow keys move within it. */
import { useRef, useState } from "preact/hooks";
import type { Cell, Column } from "../src/protocol";
import { onKeys } from "./keys";
import { isNumeric, type Order, type Row } from "./rows";

const PAGE = 10;
/** A cell longer than this may be cut short, so it gets a tooltip. */
const LONG_CELL = 30;

interface Props {
  columns: Column[];
  headings: string[];
  rows: Row[];
  order: Order | undefined;
  traced: number | undefined;
  sort(column: string): void;
  trace(row: number): void;
}

export function Table({ columns, headings, rows, order, traced, sort, trace }: Props) {
  const body = useRef<HTMLTableSectionElement>(null);
  const [focused, setFocused] = useState(0);
  const clamp = (position: number) => Math.max(0, Math.min(position, rows.length - 1));
  const current = clamp(focused);

  function moveTo(position: number, traceIt = traced !== undefined): void {
    const target = clamp(position);
    const row = rows[target];
    setFocused(target);
    body.current?.rows[target]?.focus();
    if (row && traceIt) trace(row.index);
  }

  const keys = onKeys({
    ArrowUp: () => moveTo(current - 1),
    ArrowDown: () => moveTo(current + 1),
    PageUp: () => moveTo(current - PAGE),
    PageDown: () => moveTo(current + PAGE),
    Home: () => moveTo(0),
    End: () => moveTo(rows.length),
    Enter: () => moveTo(current, true),
    " ": () => moveTo(current, true),
  });

  return (
    <div class="table" tabIndex={-1}>
      {/* biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: its rows take the focus */}
      <table role="grid" aria-label="Rows" aria-readonly>
        <thead>
          <tr>
            <th class="number" scope="col" aria-label="Row" />
            {columns.map((column, at) => (
              <th
                scope="col"
                class={isNumeric(column) ? "numeric" : ""}
                aria-sort={order?.column === column.name ? order.direction : undefined}
              >
                <button type="button" onClick={() => sort(column.name)}>
                  <span class="name">{headings[at]}</span> <span class="type">{column.type}</span>
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body} onKeyDown={keys}>
          {rows.map(({ index, cells, texts, mark, banded }, position) => (
            <tr
              class={`${banded ? "banded" : ""} ${mark?.synthesized ? "synthesized" : ""}`}
              aria-selected={index === traced}
              aria-description={mark?.synthesized ? "synthesized" : undefined}
              tabIndex={position === current ? 0 : -1}
              onClick={() => moveTo(position, true)}
            >
              <th class="number" scope="row">
                {index + 1}
              </th>
              {columns.map((column, at) => (
                <CellView
                  cell={cells[at] ?? null}
                  text={texts[at] ?? ""}
                  column={column}
                  changed={mark?.changed.includes(at) ?? false}
                />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function CellView({
  cell,
  text,
  column,
  changed,
}: {
  cell: Cell;
  text: string;
  column: Column;
  changed: boolean;
}) {
  return (
    <td
      class={`${isNumeric(column) ? "numeric" : ""} ${cell === null ? "null" : ""}`}
      title={text.length > LONG_CELL ? text : undefined}
      aria-description={changed ? "changed" : undefined}
    >
      {changed ? <mark class="changed">{text}</mark> : text}
    </td>
  );
}
