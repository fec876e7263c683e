/** What `clinker/preview` and `clinker/trace` answer. Lines count from 1, rows and columns from 0. */

export type Cell = null | boolean | number | string | Cell[] | { [key: string]: Cell };

export interface Preview {
  sampled: boolean;
  /** The pass over the whole files that is to replace this sample, or that gave up. */
  pass: { state: "running" | "stopped"; problem: string | null } | null;
  /** Why the pipeline has no rows at all. */
  problem: string | null;
  /** Whether a real run would stop at an error that the preview went past. */
  run_stops: boolean;
  findings: Finding[];
  /** In run order. */
  nodes: PreviewNode[];
}

export interface Finding {
  line: number;
  severity: "error" | "warning" | "info" | "hint";
  code: string;
  message: string;
}

export interface PreviewNode {
  name: string;
  type: string;
  line: number;
  end_line: number;
  name_line: number;
  inputs: PortAddress[];
  /** Why this node has no ports. */
  problem: string | null;
  sampled: boolean;
  /** Whether a row shown may not be a row of the whole run. */
  approximate: boolean;
  /** The file that stands in for a source's own. */
  fixture?: string | null;
  summary: string;
  rules: { name: string; fired: number; summary: string }[];
  ports: Port[];
}

export interface PortAddress {
  node: string;
  /** The main port has no name. */
  port: string | null;
}

export interface RowAddress extends PortAddress {
  row: number;
}

export interface Port {
  name: string | null;
  row_count: number;
  columns: Column[];
  /** The columns' names, fit to show. */
  headings: string[];
  /** The first of the `row_count` rows. */
  rows: Cell[][];
  /** Their cells, fit to show. */
  texts: string[][];
  marks: Mark[];
}

export interface Column {
  name: string;
  type: string;
}

export interface Mark {
  group: number | null;
  changed: number[];
  synthesized: boolean;
}

export interface Trace {
  /** Paths are relative to the pipeline's folder. */
  sources: { node: string; path: string; line: number }[];
  steps: (PortAddress & { text: string })[];
}
