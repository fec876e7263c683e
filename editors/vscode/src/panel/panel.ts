/** The preview panel's side in the extension: it feeds the webview, and does what the webview asks. */
import { basename, dirname, resolve } from "node:path";
import {
  CancellationTokenSource,
  Disposable,
  env,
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
import { LSPErrorCodes } from "vscode-languageclient/node";
import type { Preview, Question } from "../protocol";
import { hasNodes } from "../recognise";
import type { Server } from "../server";
import { pickTenant } from "../tenants";
import { type FromView, PAGE_ROWS, type Saved, type ToView } from "./messages";
import { page } from "./page";
import { openPlace } from "./places";

const VIEW_TYPE = "clinker.preview";
const COPIED_MS = 3000;
const NO_DOCUMENT: ToView = { kind: "notice", text: "Open a pipeline to see its rows." };

export class PreviewPanel implements Disposable {
  private panel: WebviewPanel | undefined;
  private document: TextDocument | undefined;
  /** The file of the pipeline on show, where the document may be one of its layers. */
  private pipeline: string | undefined;
  private latestRequest = 0;
  private readonly questions = new Map<number, CancellationTokenSource>();
  /** The file that a link of the panel is opening. The panel stays on its pipeline, even if that is a composition. */
  private visited: string | undefined;
  /** The documents for which the user asked to read whole files. */
  private readonly whole = new WeakSet<TextDocument>();
  /** Those that are compared with HEAD. */
  private readonly compared = new WeakSet<TextDocument>();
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
        if (!editor || editor.document.uri.toString() === this.visited) return;
        this.visited = undefined;
        if (editor.document !== this.document && hasNodes(editor.document)) void this.follow(editor.document);
      }),
      window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel, saved?: Saved) => this.restore(panel, saved),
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
    else
      this.adopt(
        window.createWebviewPanel(VIEW_TYPE, "Preview", { viewColumn: ViewColumn.Beside, preserveFocus }),
      );
    const preview = await this.follow(document);
    const node = preview?.nodes.find(({ name }) => name === nodeName);
    if (node) await this.reveal(node.name_line, true);
  }

  /** Starting opens the panel. Stopping does not, but must still tell the server, which shows hints. */
  async toggleComparing(document: TextDocument): Promise<unknown> {
    if (!this.compared.delete(document)) {
      this.compared.add(document);
      return this.show(document);
    }
    return document === this.document ? this.refresh() : this.fetch(document);
  }

  dispose(): void {
    this.listeners.dispose();
    this.panel?.dispose();
  }

  /** Takes up the panel that was open before the window was reloaded. */
  private async restore(panel: WebviewPanel, saved: Saved | undefined): Promise<void> {
    this.panel?.dispose();
    const document =
      saved && (await workspace.openTextDocument(Uri.parse(saved.uri)).then(undefined, () => undefined));
    this.adopt(panel);
    if (document) void this.follow(document);
  }

  private adopt(panel: WebviewPanel): void {
    const assets = Uri.joinPath(this.extensionUri, "dist");
    this.panel = panel;
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    panel.iconPath = Uri.joinPath(this.extensionUri, "media", "preview.svg");
    panel.webview.html = page(panel.webview, assets);
    panel.webview.onDidReceiveMessage((message) => this.receive(message));
    panel.onDidDispose(() => {
      this.panel = this.document = undefined;
      for (const question of this.questions.values()) question.cancel();
    });
  }

  private async follow(document: TextDocument): Promise<Preview | undefined> {
    if (!this.panel) return undefined;
    if (document !== this.document) {
      this.document = document;
      this.panel.title = `Preview ${basename(document.fileName)}`;
      this.send({ kind: "notice", text: "Running the pipeline…" });
    }
    this.send({ kind: "document", uri: document.uri.toString() });
    this.sendCursor(this.editor());
    return this.refresh();
  }

  private fetch(document: TextDocument): Promise<Preview | null> {
    return this.server.preview(
      document.uri,
      PAGE_ROWS,
      this.whole.has(document),
      this.compared.has(document),
    );
  }

  private async refresh(): Promise<Preview | undefined> {
    const { document } = this;
    if (!document) return undefined;
    const request = ++this.latestRequest;
    const whole = this.whole.has(document);
    const message = await this.fetch(document).then<ToView, ToView>(
      (preview) =>
        preview
          ? { kind: "preview", preview, whole }
          : { kind: "notice", text: "This file is not a pipeline, and changes none." },
      (error) => ({ kind: "notice", text: `There is no preview: ${error.message}.` }),
    );
    if (request === this.latestRequest && document === this.document) {
      this.pipeline = message.kind === "preview" ? message.preview.tenant?.pipeline : undefined;
      this.send(message);
    }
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
      case "open": {
        const uri = Uri.file(resolve(dirname(this.pipeline ?? document.fileName), message.place.path));
        this.visited = uri.toString();
        return openPlace(uri, message.place, this.editor()?.viewColumn ?? ViewColumn.One);
      }
      case "copy":
        await env.clipboard.writeText(message.text);
        return window.setStatusBarMessage(`Copied ${message.what}`, COPIED_MS);
      case "ask":
        return this.ask(document, message.id, message.question);
      case "pickTenant":
        return pickTenant(this.server, document.uri);
      case "stopComparing":
        this.compared.delete(document);
        return this.refresh();
      case "cancel":
        return this.questions.get(message.id)?.cancel();
      case "whole":
        if (message.whole) this.whole.add(document);
        else this.whole.delete(document);
        return this.refresh();
    }
  }

  private async ask({ uri }: TextDocument, id: number, question: Question): Promise<void> {
    const cancellation = new CancellationTokenSource();
    this.questions.set(id, cancellation);
    const answer = await this.server.ask(uri, question, cancellation.token).then(
      (result) => ({ result }),
      // An edit cancels a question, and the webview asks again with the next preview.
      (error) =>
        error.code !== LSPErrorCodes.RequestCancelled && { failure: `There is no answer: ${error.message}.` },
    );
    this.questions.delete(id);
    if (answer) this.send({ kind: "answer", id, ...answer });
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
