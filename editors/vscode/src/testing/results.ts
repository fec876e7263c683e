/** The report of `clinker-lsp test` as VS Code's own test results and coverage. */
import {
  BranchCoverage,
  FileCoverage,
  Location,
  Position,
  Range,
  StatementCoverage,
  type TestItem,
  TestMessage,
  type TestRun,
  Uri,
} from "vscode";
import type { Branch, TestResult } from "./command";

const detailsOfFile = new WeakMap<FileCoverage, StatementCoverage[]>();

export function showResult(run: TestRun, item: TestItem, result: TestResult, messages: string): void {
  print(run, [`${result.result} ${result.folder}`, ...result.details].join("\n  "), item);
  if (result.result !== "failed") {
    run.passed(item);
  } else if (result.files.length === 0) {
    run.errored(item, new TestMessage([...result.details, messages].join("\n")));
  } else {
    run.failed(
      item,
      result.files.map(({ name, expected, got }) => {
        const summary = result.details.find((line) => line.startsWith(`${name}: `)) ?? name;
        const message = TestMessage.diff(summary, expected.join("\n"), got.join("\n"));
        message.contextValue = "clinker.rows";
        if (item.uri) message.location = new Location(item.uri, new Position(0, 0));
        return message;
      }),
    );
  }
}

export function print(run: TestRun, text: string, item?: TestItem): void {
  if (text) run.appendOutput(`${text}\n`.replaceAll("\n", "\r\n"), undefined, item);
}

export function showCoverage(run: TestRun, branches: Branch[]): void {
  for (const path of new Set(branches.map((branch) => branch.path))) {
    const details = branches.filter((branch) => branch.path === path).map(statement);
    const file = FileCoverage.fromDetails(Uri.file(path), details);
    detailsOfFile.set(file, details);
    run.addCoverage(file);
  }
}

export async function coverageDetails(_: TestRun, file: FileCoverage): Promise<StatementCoverage[]> {
  return detailsOfFile.get(file) ?? [];
}

/** Each branch is a statement too, so that VS Code's percentage is that of the command. */
function statement({ start, end, text, taken }: Branch): StatementCoverage {
  const range = new Range(start[0] - 1, start[1] - 1, end[0] - 1, end[1] - 1);
  return new StatementCoverage(taken, range, [new BranchCoverage(taken, range, text)]);
}
