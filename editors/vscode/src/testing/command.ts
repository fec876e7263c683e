/** Runs `clinker-lsp test`, and gives its report. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type CancellationToken, workspace } from "vscode";
import type { Server } from "../server";
import { serverSettings } from "../settings";

export interface TestResult {
  folder: string;
  result: "ok" | "failed" | "created" | "updated";
  details: string[];
  files: { name: string; expected: string[]; got: string[] }[];
}

export interface Branch {
  path: string;
  /** Line and column, from 1. */
  start: [number, number];
  end: [number, number];
  text: string;
  taken: boolean;
}

/** Its paths are absolute. */
export interface Report {
  tests: TestResult[];
  branches: Branch[];
  /** Warnings, and the errors of a pipeline. */
  messages: string;
}

export async function testCommand(
  server: Server,
  words: string[],
  cwd: string,
  token?: CancellationToken,
): Promise<Report> {
  const launcher = (await server.start())?.launcher;
  if (!launcher)
    throw new Error(workspace.isTrusted ? "The server is not running." : "Trust the workspace first.");
  const allowed = serverSettings().allowRead.filter(existsSync);
  const args = [
    ...launcher.args,
    "test",
    "--format=json",
    ...allowed.map((one) => `--allow-read=${one}`),
    ...words,
  ];

  const [output, messages] = await new Promise<[string, string]>((done, fail) => {
    const child = execFile(launcher.command, args, { cwd, maxBuffer: Infinity }, (error, stdout, stderr) => {
      cancelling?.dispose();
      // A test that fails makes the command fail too, but it still reports.
      if (stdout.trimEnd().endsWith("}")) done([stdout, stderr]);
      else fail(new Error(stderr.trim() || error?.message));
    });
    const cancelling = token?.onCancellationRequested(() => child.kill());
  });
  const report: { tests: TestResult[]; branches: Branch[] | null } = JSON.parse(output);
  return {
    tests: report.tests.map((test) => ({ ...test, folder: resolve(cwd, test.folder) })),
    branches: (report.branches ?? []).map((branch) => ({ ...branch, path: resolve(cwd, branch.path) })),
    messages,
  };
}
