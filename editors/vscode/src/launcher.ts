/** Finds a way to run `clinker-lsp`. */
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { installedPythons, installedServers, type System, THIS_SYSTEM } from "./programs";

/** A command line to which a `clinker-lsp` command and its arguments are added. */
export interface Launcher {
  command: string;
  args: string[];
}

export interface Paths {
  serverPath: string;
  pythonPath: string;
  extensionPath: string;
}

const PROBE_LIMIT_MS = 60_000;

/** The first launcher that works. Throws an error that tells the user what to install if none does. */
export async function findLauncher(
  paths: Paths,
  log: (line: string) => void,
  system = THIS_SYSTEM,
): Promise<Launcher> {
  for (const launcher of candidates(paths, system)) {
    const commandLine = [launcher.command, ...launcher.args].join(" ");
    try {
      log(`Using ${await version(launcher, paths.extensionPath)}: ${commandLine}`);
      return launcher;
    } catch (error) {
      log(`Cannot use ${commandLine}: ${(error as Error).message.trim()}`);
    }
  }
  throw new Error(advice(paths));
}

function candidates({ serverPath, pythonPath, extensionPath }: Paths, system: System): Launcher[] {
  // Isolated mode keeps the user's packages and the current folder from shadowing the bundled ones.
  const bundled = (command: string) => ({ command, args: ["-I", join(extensionPath, "dist", "server")] });
  if (serverPath) return [{ command: serverPath, args: [] }];
  if (pythonPath) return [bundled(pythonPath)];
  const installed = installedServers(system).map((command) => ({ command, args: [] }));
  return [...installed, ...installedPythons(system).map(bundled)];
}

async function version({ command, args }: Launcher, cwd: string): Promise<string> {
  const { stdout } = await promisify(execFile)(command, [...args, "--version"], {
    cwd,
    timeout: PROBE_LIMIT_MS,
  });
  if (!stdout.startsWith("clinker-lsp ")) throw new Error("it is not clinker-lsp");
  return stdout.trim();
}

function advice({ serverPath, pythonPath }: Paths): string {
  if (serverPath) {
    return "Clinker cannot start the server that the setting clinker.serverPath names. Install clinker-lsp there, or clear the setting to use the server inside this extension.";
  }
  if (pythonPath) {
    return "Clinker cannot start the Python that the setting clinker.pythonPath names. Install Python 3.11 or newer there, or clear the setting.";
  }
  return "Clinker needs Python 3.11 or newer. Install it, or name it in the setting clinker.pythonPath.";
}
