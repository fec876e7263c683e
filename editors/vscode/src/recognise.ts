/**
 * A quick look at a document, so that other YAML neither starts the server nor gets our commands.
 * Once it runs, the server has the last word on what is Clinker's.
 */

import { FILE_KINDS } from "./fileKinds";

interface Document {
  languageId: string;
  fileName: string;
  getText(): string;
}

function kindOf(document: Document): string | undefined {
  const name = document.fileName.split(/[\\/]/).pop();
  const kinds = FILE_KINDS.filter(
    ({ language, fileName }) => language === document.languageId && (!fileName || fileName === name),
  );
  return kinds.find(({ patterns }) => patterns.every((pattern) => pattern.test(document.getText())))?.name;
}

/** Whether it has nodes, or changes those of a pipeline. */
export function hasNodes(document: Document): boolean {
  return ["pipeline", "composition", "manifest", "overlay", "group"].includes(kindOf(document) ?? "");
}

export function isClinkers(document: Document): boolean {
  return kindOf(document) !== undefined;
}

/** Whether a YAML file is too short to tell, and lies in no folder that is plainly another tool's. */
export function mayBeBegun(document: Document): boolean {
  if (document.languageId !== "yaml" || /[\\/](\.github|k8s|kubernetes)[\\/]/.test(document.fileName)) {
    return false;
  }
  const lines = document.getText().split("\n");
  return lines.every((line) => /^\s*(#|(pipeline|nodes):|name:|-?\s*\w*\s*$)/.test(line));
}
