/** The preview panel's side in the extension: it feeds the webview, and does what the webview asks. */
import { basename, dirname, resolve } from "node:path";
import {
  CancellationTokenSource,
  Disposable,
  Range,
  Selection,
  type TextDocument,
  type TextEditor,
  TextEditorRevealType,
  Uri,
  ViewColumn,
  type WebviewPanel,
  window,
  workspace,
} from "vscode";
import type { Preview } from "../protocol";
import { hasNodes } from "../recognise";
import type { Server } from "../server";
import type { FromView, ToView } from "./messages";
import { page } from "./page";

const FIRST_ROWS = 200;
const NO_DOCUMENT: ToView = { kind: "notice", text: "Open a pipeline to see its rows." };

export class PreviewPanel implements Disposable {
  private panel: WebviewPanel | undefined;
  private document: TextDocument | undefined;
  private rows = FIRST_ROWS;
  private latestRequest = 0;
  private tracing: CancellationTokenSource | undefined;
  /** The documents for which the user asked to read whole files. */
  private readonly whole = new WeakSet<TextDocument>();
  private readonly listeners: Disposable;

  constructor(
    private readonly extensionUri: Uri,
    private readonly server: Server,
  ) {
    this.listeners = Disposable.from(
      server.onPreviewChanged((uri) => {
        if (uri === this.document?.uri.toString()) void this.refresh();
      }),
      window.onDidChangeActiveTextEditor((editor) => {
        if (editor && editor.document !== this.document && hasNodes(editor.document))
          void this.follow(editor.document);
      }),
      window.onDidChangeTextEditorSelection(({ textEditor }) => this.sendCursor(textEditor)),
      workspace.onDidCloseTextDocument((document) => {
        if (document !== this.document) return;
        this.document = undefined;
        this.send(NO_DOCUMENT);
      }),
    );
  }

  /** The pipeline on show, while the panel has the focus. */
  get focusedDocument(): TextDocument | undefined {
    return this.panel?.active ? this.document : undefined;
  }

  /** Opens the panel. Asked for a node, it leaves the focus in the text; otherwise it takes it. */
  async show(document: TextDocument, nodeName?: string): Promise<void> {
    const preserveFocus = nodeName !== undefined;
    if (this.panel) this.panel.reveal(undefined, preserveFocus);
    else this.panel = this.create(preserveFocus);
    const preview = await this.follow(document);
    const node = preview?.nodes.find(({ name }) => name === nodeName);
    if (node) await this.reveal(node.name_line, true);
  }

  dispose(): void {
    this.listeners.dispose();
    this.panel?.dispose();
  }

  private create(preserveFocus: boolean): WebviewPanel {
    const assets = Uri.joinPath(this.extensionUri, "dist");
    const panel = window.createWebviewPanel(
      "clinker.preview",
      "Preview",
      { viewColumn: ViewColumn.Beside, preserveFocus },
      { enableScripts: true, enableForms: false, localResourceRoots: [assets] },
    );
    panel.iconPath = Uri.joinPath(this.extensionUri, "media", "preview.svg");
    panel.webview.html = page(panel.webview, assets);
    panel.webview.onDidReceiveMessage((message) => this.receive(message));
    panel.onDidDispose(() => {
      this.panel = this.document = undefined;
    });
    return panel;
  }

  private async follow(document: TextDocument): Promise<Preview | undefined> {
    if (!this.panel) return undefined;
    if (document !== this.document) {
      this.document = document;
      this.rows = FIRST_ROWS;
      this.panel.title = `Preview ${basename(document.fileName)}`;
      this.send({ kind: "notice", text: "Running the pipeline…" });
    }
    this.sendCursor(this.editor());
    return this.refresh();
  }

  private async refresh(): Promise<Preview | undefined> {
    const { document } = this;
    if (!document) return undefined;
    const request = ++this.latestRequest;
    const whole = this.whole.has(document);
    const message = await this.server.preview(document.uri, this.rows, whole).then<ToView, ToView>(
      (preview) =>
        preview
          ? { kind: "preview", preview, whole }
          : { kind: "notice", text: "This file is not a pipeline." },
      (error) => ({ kind: "notice", text: `There is no preview: ${error.message}.` }),
    );
    if (request === this.latestRequest && document === this.document) this.send(message);
    return message.kind === "preview" ? message.preview : undefined;
  }

  private async receive(message: FromView): Promise<unknown> {
    const { document } = this;
    if (!document) return this.send(NO_DOCUMENT);
    switch (message.kind) {
      case "ready":
        return this.follow(document);
      case "reveal":
        return this.reveal(message.line, message.focus);
      case "open":
        return window.showTextDocument(Uri.file(resolve(dirname(document.fileName), message.path)), {
          viewColumn: this.editor()?.viewColumn ?? ViewColumn.One,
          selection: new Range(message.line - 1, 0, message.line - 1, 0),
        });
      case "trace": {
        // After a pass, a trace reads the files again, so only the latest one is worth finishing.
        this.tracing?.cancel();
        this.tracing = new CancellationTokenSource();
        const { token } = this.tracing;
        const trace = await this.server.trace(document.uri, message.of, token).catch(() => null);
        return token.isCancellationRequested || this.send({ kind: "trace", of: message.of, trace });
      }
      case "whole":
        if (message.whole) this.whole.add(document);
        else this.whole.delete(document);
        return this.refresh();
      case "more":
        this.rows *= 5;
        return this.refresh();
    }
  }

  private async reveal(line: number, focus: boolean): Promise<void> {
    if (!this.document) return;
    const viewColumn = this.editor()?.viewColumn ?? ViewColumn.One;
    const editor = await window.showTextDocument(this.document, { viewColumn, preserveFocus: !focus });
    const text = editor.document.lineAt(Math.min(line, editor.document.lineCount) - 1);
    const start = text.range.start.translate(0, text.firstNonWhitespaceCharacterIndex);
    editor.selection = new Selection(start, start);
    editor.revealRange(text.range, TextEditorRevealType.InCenterIfOutsideViewport);
  }

  private editor(): TextEditor | undefined {
    return window.visibleTextEditors.find(({ document }) => document === this.document);
  }

  private sendCursor(editor: TextEditor | undefined): void {
    if (editor && editor.document === this.document) {
      this.send({ kind: "cursor", line: editor.selection.active.line + 1 });
    }
  }

  private send(message: ToView): void {
    void this.panel?.webview.postMessage(message);
  }
}
