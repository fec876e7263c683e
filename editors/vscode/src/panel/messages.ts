/** What the extension and the panel's webview say to each other. */
import type { Preview, RowAddress, Trace } from "../protocol";

export type ToView =
  | { kind: "preview"; preview: Preview; whole: boolean }
  | { kind: "notice"; text: string }
  | { kind: "cursor"; line: number }
  | { kind: "trace"; of: RowAddress; trace: Trace | null };

export type FromView =
  | { kind: "ready" }
  | { kind: "reveal"; line: number; focus: boolean }
  | { kind: "open"; path: string; line: number }
  | { kind: "trace"; of: RowAddress }
  | { kind: "whole"; whole: boolean }
  | { kind: "more" };
