/**
 * A quick look at a document, so that other YAML neither starts the server nor gets our commands.
 * Once it runs, the server has the last word on what is Clinker's.
 */

interface Document {
  languageId: string;
  getText(): string;
}

const NODES = /^(?:\{.*)?["']?nodes["']?\s*:/m;
const HEADER = /^["']?(?:pipeline|_compose)["']?\s*:/m;
const NODE_TYPE =
  /\btype["']?:\s*["']?(?:source|transform|aggregate|route|merge|combine|reshape|cull|envelope|composition|sink|output)\b/;

export function hasNodes(document: Document): boolean {
  if (document.languageId !== "yaml") return false;
  const text = document.getText();
  return NODES.test(text) && (HEADER.test(text) || NODE_TYPE.test(text));
}

export function isClinkers(document: Document): boolean {
  return document.languageId === "cxl" || hasNodes(document);
}
