/** The rows. The body is one tab stop, and the arrow keys move from cell to cell. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Port, Sort, TraceQuestion } from "../src/protocol";
import { send } from "./host";
import { onKeys } from "./keys";
import { asText, isNumeric, type Row } from "./rows";

const LEAP = 10;
/** A cell longer than this may be cut short, so it gets a tooltip. */
const LONG_CELL = 30;
/** The column that holds the rows' numbers. */
const NUMBERS = -1;

interface Props {
  port: Port;
  rows: Row[];
  /** Changes when the rows are another page, which is shown from its top. */
  page: string;
  sort: Sort | undefined;
  /** Whether other rows are on their way. */
  busy: boolean;
  traced: TraceQuestion | undefined;
  sortBy(column: string): void;
  trace(row: number, column: string | undefined): void;
  children: ComponentChildren;
}

export function Table({ port, rows, page, sort, busy, traced, sortBy, trace, children }: Props) {
  const { columns, headings, glances } = port;
  const frame = useRef<HTMLDivElement>(null);
  const body = useRef<HTMLTableSectionElement>(null);
  const [focused, setFocused] = useState({ y: 0, x: NUMBERS });
  const within = (y: number, x: number) => ({
    y: Math.max(0, Math.min(y, rows.length - 1)),
    x: Math.max(NUMBERS, Math.min(x, columns.length - 1)),
  });
  const { y, x } = within(focused.y, focused.x);

  useLayoutEffect(() => void frame.current?.scrollTo({ top: 0 }), [page]);
  // The trace takes room from the table, and must not hide its own row.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() =>
      body.current?.querySelector(":focus")?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    );
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  function moveTo(toY: number, toX: number, traceIt = traced !== undefined): void {
    const target = within(toY, toX);
    const row = rows[target.y];
    setFocused(target);
    body.current?.rows[target.y]?.cells[target.x + 1]?.focus();
    if (row && traceIt) trace(row.index, columns[target.x]?.name);
  }

  const keys = onKeys({
    ArrowUp: () => moveTo(y - 1, x),
    ArrowDown: () => moveTo(y + 1, x),
    ArrowLeft: () => moveTo(y, x - 1),
    ArrowRight: () => moveTo(y, x + 1),
    PageUp: () => moveTo(y - LEAP, x),
    PageDown: () => moveTo(y + LEAP, x),
    Home: () => moveTo(0, x),
    End: () => moveTo(rows.length, x),
    Enter: () => moveTo(y, x, true),
    " ": () => moveTo(y, x, true),
  });

  function onKeyDown(event: KeyboardEvent): void {
    const cell = rows[y]?.cells[x];
    const copies = event.key === "c" && (event.ctrlKey || event.metaKey) && !getSelection()?.toString();
    if (copies && cell !== undefined) {
      event.preventDefault();
      event.stopPropagation();
      send({ kind: "copy", text: asText(cell), what: "the cell" });
    }
    keys(event);
  }

  const stop = (row: number, column: number) => ({
    tabIndex: row === y && column === x ? 0 : -1,
    onClick: () => moveTo(row, column, true),
  });

  return (
    <div ref={frame} class="table" tabIndex={-1} aria-busy={busy}>
      {/* biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: its cells take the focus */}
      <table role="grid" aria-label="Rows" aria-readonly>
        <thead>
          <tr>
            <th class="number" scope="col" aria-label="Row" />
            {columns.map((column, at) => (
              <th
                scope="col"
                class={isNumeric(column) ? "numeric" : ""}
                title={glances?.[at] ?? undefined}
                aria-sort={
                  sort?.column === column.name ? (sort.descending ? "descending" : "ascending") : undefined
                }
              >
                <button type="button" onClick={() => sortBy(column.name)}>
                  <span class="name">{headings[at]}</span> <span class="type">{column.type}</span>
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body} onKeyDown={onKeyDown}>
          {rows.map(({ index, cells, texts, mark, banded }, position) => (
            <tr
              class={`${banded ? "banded" : ""} ${mark?.synthesized ? "synthesized" : ""}`}
              aria-selected={index === traced?.row}
              aria-description={mark?.synthesized ? "synthesized" : undefined}
            >
              <th class="number" scope="row" {...stop(position, NUMBERS)}>
                {index + 1}
              </th>
              {columns.map((column, at) => {
                const text = texts[at] ?? "";
                const changed = mark?.changed.includes(at);
                return (
                  <td
                    class={`${isNumeric(column) ? "numeric" : ""} ${cells[at] === null ? "null" : ""}`}
                    title={text.length > LONG_CELL ? text : undefined}
                    aria-current={index === traced?.row && column.name === traced.column}
                    aria-description={changed ? "changed" : undefined}
                    {...stop(position, at)}
                  >
                    {changed ? <mark class="changed">{text}</mark> : text}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
      {children}
    </div>
  );
}
