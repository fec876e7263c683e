import { randomUUID } from "node:crypto";
import { Uri, type Webview } from "vscode";

/** The webview's page. It holds none of the user's text, and may load nothing but our script and styles. */
export function page(webview: Webview, assets: Uri): string {
  const asset = (name: string) => webview.asWebviewUri(Uri.joinPath(assets, name));
  const nonce = randomUUID();
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Clinker preview</title>
    <link rel="stylesheet" href="${asset("styles.css")}">
  </head>
  <body><script nonce="${nonce}" src="${asset("webview.js")}"></script></body>
</html>`;
}
