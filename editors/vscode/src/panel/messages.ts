/** What the extension and the panel's webview say to each other. */
import type { Place, Preview, Question } from "../protocol";

/** The table shows this many rows at a time. */
export const PAGE_ROWS = 200;

export type ToView =
  | { kind: "document"; uri: string }
  | { kind: "preview"; preview: Preview; whole: boolean }
  | { kind: "notice"; text: string }
  | { kind: "cursor"; line: number }
  | { kind: "answer"; id: number; result?: unknown; failure?: string };

export type FromView =
  | { kind: "ready" }
  | { kind: "reveal"; line: number; focus: boolean }
  | { kind: "open"; place: Place }
  | { kind: "copy"; text: string; what: string }
  | { kind: "ask"; id: number; question: Question }
  | { kind: "pickTenant" }
  | { kind: "stopComparing" }
  | { kind: "cancel"; id: number }
  | { kind: "whole"; whole: boolean };

/** What the webview keeps while it is hidden, and over a reload of the window. */
export interface Saved {
  uri: string;
  search: string;
}
