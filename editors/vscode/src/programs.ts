/** Where programs are installed. An editor that is started from a dock or a menu may have a short PATH. */
import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

export interface System {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  home: string;
  /** The top of the file system, outside Windows. */
  root: string;
}

export const THIS_SYSTEM: System = {
  platform: process.platform,
  env: process.env,
  home: homedir(),
  root: "/",
};

const PYTHON = /^(python3?|py|python3\.(1[1-9]|[2-9]\d))$/;
const CONDA = /^(mini|ana|mamba)(conda|forge)/i;
const ANY = /./;

/** The parts of a folder's path. A pattern stands for each name that it matches, the newest version first. */
type Folder = [string | undefined, ...(string | RegExp)[]];

export function installedServers(system: System): string[] {
  return searchPath(system).flatMap((folder) => programsIn(folder, /^clinker-lsp$/, system));
}

/** Those on PATH first. The Microsoft Store's stub is among them: given arguments, it only fails. */
export function installedPythons(system: System): string[] {
  const usual = system.platform === "win32" ? windowsFolders(system) : unixFolders(system);
  const folders = new Set([...searchPath(system), ...usual.flatMap(expanded)]);
  // Apple's python3 there is a stub, which opens a dialog unless the developer tools are installed.
  if (system.platform === "darwin") folders.delete(join(system.root, "usr/bin"));
  return [...folders].flatMap((folder) => programsIn(folder, PYTHON, system));
}

function unixFolders({ root, home }: System): Folder[] {
  return [
    [root, "opt/homebrew/bin"],
    [root, "usr/local/bin"],
    [root, "opt/local/bin"],
    [root, "Library/Frameworks/Python.framework/Versions", ANY, "bin"],
    [home, ".local/bin"],
    [home, ".local/share/uv/python", ANY, "bin"],
    [home, ".pyenv/versions", ANY, "bin"],
    [home, CONDA, "bin"],
    [root, "opt", CONDA, "bin"],
    [root, "opt/homebrew/Caskroom", CONDA, "base/bin"],
    [root, "Library/Developer/CommandLineTools/usr/bin"],
  ];
}

function windowsFolders({ env, home }: System): Folder[] {
  return [
    [env.LOCALAPPDATA, "Programs/Python", ANY],
    [env.LOCALAPPDATA, "Python", ANY],
    [env.ProgramFiles, /^Python3/i],
    [env.SystemRoot],
    [env.APPDATA, "uv/python", ANY],
    [home, ".pyenv/pyenv-win/versions", ANY],
    [home, CONDA],
    [env.LOCALAPPDATA, CONDA],
    [env.ProgramData, CONDA],
  ];
}

/** Without relative folders: they would lead into whichever folder a command is run in. */
function searchPath({ env }: System): string[] {
  const folders = (env.PATH ?? "").split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, "$1"));
  return folders.filter(isAbsolute).map((folder) => join(folder, "."));
}

function expanded([top, ...parts]: Folder): string[] {
  let folders = top ? [top] : [];
  for (const part of parts) {
    folders = folders.flatMap((folder) => {
      const names = typeof part === "string" ? [part] : namesIn(folder).filter((name) => part.test(name));
      return names.map((name) => join(folder, name));
    });
  }
  return folders;
}

function programsIn(folder: string, wanted: RegExp, { platform }: System): string[] {
  const stem = (name: string) => (platform === "win32" ? /^(.*)\.exe$/.exec(name.toLowerCase())?.[1] : name);
  const names = namesIn(folder).filter((name) => wanted.test(stem(name) ?? ""));
  // A name without a version is the user's own choice.
  return names.sort((a, b) => a.length - b.length).map((name) => join(folder, name));
}

/** A listing, since the aliases of the Microsoft Store's programs cannot be asked whether they exist. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  } catch {
    return [];
  }
}
