/** The language server's life, and the requests that are Clinker's own. */
import { commands, type Disposable, EventEmitter, type Uri, window, workspace } from "vscode";
import {
  CancellationToken,
  DidChangeConfigurationNotification,
  LanguageClient,
  type LanguageClientOptions,
  type Location,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { LANGUAGES } from "./fileKinds";
import { findLauncher, type Launcher } from "./launcher";
import type { Preview, Question, Tenant } from "./protocol";
import { programPaths, serverSettings } from "./settings";

interface Running {
  client: LanguageClient;
  launcher: Launcher;
}

/** The stock client raises several pop-ups for one failed start; `Server` raises one of its own. */
class Client extends LanguageClient {
  override error(message: string, data?: unknown, notify: boolean | "force" = true): void {
    super.error(message, data, this.initializeResult ? notify : false);
  }
}

export class Server implements Disposable {
  private readonly log = window.createOutputChannel("Clinker", { log: true });
  private readonly previewChanged = new EventEmitter<string>();
  /** The latest attempt to start. A failed one stays failed until `restart`, so nothing loops. */
  private attempt: Promise<Running | undefined> | undefined;

  /** Fires with a document's URI when it has a new preview. */
  readonly onPreviewChanged = this.previewChanged.event;

  /** Whether it has started, and so answers VS Code's questions by itself. */
  isRunning = false;

  constructor(private readonly extensionPath: string) {}

  /** Starts the server on first use. Gives nothing if it failed, or if the workspace is not trusted. */
  async start(): Promise<Running | undefined> {
    if (!workspace.isTrusted) return undefined;
    this.attempt ??= this.launch();
    return this.attempt;
  }

  async stop(): Promise<void> {
    const running = await this.attempt;
    await running?.client.dispose().catch((error) => this.log.warn(`Cannot stop the server: ${error}`));
  }

  async restart(): Promise<void> {
    if (!workspace.isTrusted) return;
    this.attempt = this.stop().then(() => this.launch());
    await this.attempt;
  }

  async sendSettings(): Promise<void> {
    const running = await this.attempt;
    const settings = { clinker: serverSettings() };
    await running?.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  preview(uri: Uri, rows: number, whole: boolean, compare: boolean): Promise<Preview | null> {
    return this.request("clinker/preview", uri, { rows, whole, compare });
  }

  /** Null stands for the pipeline without a channel. */
  channels(uri: Uri): Promise<(string | null)[]> {
    return this.request("clinker/channels", uri, {});
  }

  /** What a document is previewed as, after `pick` if there is one. */
  tenant(uri: Uri, pick: { channel?: string | null } = {}): Promise<Tenant | null> {
    return this.request("clinker/tenant", uri, pick);
  }

  users(uri: Uri): Promise<Location[]> {
    return this.request("clinker/users", uri, {});
  }

  ask(uri: Uri, { method, ...params }: Question, token: CancellationToken): Promise<unknown> {
    return this.request(method, uri, params, token);
  }

  dispose(): void {
    this.previewChanged.dispose();
    this.log.dispose();
  }

  private async request<Answer>(
    method: string,
    uri: Uri,
    params: object,
    token = CancellationToken.None,
  ): Promise<Answer> {
    const running = await this.start();
    if (!running) {
      throw new Error(workspace.isTrusted ? "the server is not running" : "the workspace is not trusted");
    }
    return running.client.sendRequest(method, { textDocument: { uri: uri.toString() }, ...params }, token);
  }

  private async launch(): Promise<Running | undefined> {
    try {
      const paths = { ...programPaths(), extensionPath: this.extensionPath };
      const launcher = await findLauncher(paths, (line) => this.log.info(line));
      return { launcher, client: await this.connect(launcher) };
    } catch (error) {
      void this.complain((error as Error).message);
      return undefined;
    }
  }

  private async connect({ command, args }: Launcher): Promise<LanguageClient> {
    const serve = { command, args: [...args, "serve", "--stdio"], options: { cwd: this.extensionPath } };
    const options: LanguageClientOptions = {
      documentSelector: LANGUAGES.flatMap((language) =>
        ["file", "untitled"].map((scheme) => ({ language, scheme })),
      ),
      initializationOptions: serverSettings,
      initializationFailedHandler: () => false,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
    };
    const client = new Client("clinker", "Clinker", serve, options);
    client.onNotification("clinker/previewChanged", ({ uri }) => this.previewChanged.fire(uri));
    await client.start().catch(() => {
      throw new Error(
        "The Clinker server stopped as it started. The log says why; reinstalling clinker-lsp may help.",
      );
    });
    this.isRunning = true;
    void commands.executeCommand("setContext", "clinker.isRunning", true);
    return client;
  }

  private async complain(message: string): Promise<void> {
    const choice = await window.showErrorMessage(message, "Open Settings", "Show Log");
    if (choice === "Open Settings")
      await commands.executeCommand("workbench.action.openSettings", "clinker path");
    if (choice === "Show Log") this.log.show();
  }
}
