/** What our own requests take and answer. Lines count from 1, rows and columns from 0. */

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
  /** Only where channels may run the pipeline. */
  tenant?: Tenant;
  /** Only while it is asked for. */
  comparison?: Comparison;
}

/** The newest text against git's HEAD. */
export interface Comparison {
  state: "running" | "done" | "stopped";
  problem: string | null;
  summary: string | null;
  /** Only those that differ. */
  nodes: NodeChanges[];
}

export interface NodeChanges {
  name: string;
  summary: string;
  ports: PortChanges[];
}

export interface PortChanges {
  name: string | null;
  added: number;
  removed: number;
  changed: number;
  summary: string;
  headings: string[];
  /** The first of each kind. `old` has a text for each cell that changed. */
  rows: { change: "added" | "removed" | "changed"; texts: string[]; old: (string | null)[] }[];
}

/** What a document is previewed as. */
export interface Tenant {
  /** The pipeline's file, which for an overlay or a group is another than the document's. */
  pipeline: string;
  channel: string | null;
  /** They have a command take the pipeline as the preview does. */
  flags: string[];
}

export interface Finding {
  line: number;
  severity: "error" | "warning" | "info" | "hint";
  code: string;
  message: string;
  /** The rows of data files that it is about. */
  rows: (Place & { message: string })[];
}

export interface Place {
  /** Relative to the pipeline's folder. */
  path: string;
  line: number;
  /** Counts code points. */
  character?: number | null;
  /** The cell's place in its line of a CSV file, from 1. */
  cell?: number | null;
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
  /** For each lookup input of a combine, the rows that found no match. */
  misses?: { input: string; count: number; keys: Cell[][] }[];
  lookups?: { input: string; several: number; summary: string }[];
  ports: Port[];
}

export interface PortAddress {
  node: string;
  /** The main port has no name. */
  port: string | null;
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
  /** For each column, a phrase on its values, if this node defines it. */
  glances?: (string | null)[] | null;
}

export interface Column {
  name: string;
  type: string;
}

export interface Mark {
  /** The row's number in its port, from 1. */
  row: number;
  group: number | null;
  changed: number[];
  synthesized: boolean;
}

export type Question = RowsQuestion | TraceQuestion;

export interface Answers {
  "clinker/rows": Page;
  "clinker/trace": Trace;
}

export interface RowsQuestion extends PortAddress {
  method: "clinker/rows";
  search: string;
  sort: Sort | undefined;
  offset: number;
  rows: number;
}

export interface Sort {
  column: string;
  descending: boolean;
}

export interface Page extends Port {
  matched: number;
  searched: "condition" | "text" | null;
  problem: string | null;
}

export interface TraceQuestion extends PortAddress {
  method: "clinker/trace";
  row: number;
  /** The cell to explain. */
  column: string | undefined;
  /** Whether `row` counts in the whole run, as a page does, or in the last preview. */
  whole: boolean;
}

export interface Trace {
  sources: Place[];
  /** How many rows of a very large group were not followed. */
  folded: number;
  steps: (PortAddress & { text: string })[];
  explanation?: Reason[];
}

/** One entry of an explanation. The deeper ones that follow explain it; a remark has no name or value. */
export interface Reason {
  depth: number;
  node: string;
  name: string | null;
  value: string | null;
  text: string;
  path: string | null;
  line: number | null;
  character: number | null;
  cell: number | null;
}
