/** Lets the user pick the tenant that a document is previewed and run as. */
import { type Uri, window } from "vscode";
import type { Server } from "./server";

export async function pickTenant(server: Server, uri: Uri): Promise<void> {
  const current = await server.tenant(uri);
  if (!current) {
    void window.showInformationMessage("No channel of clinker.toml runs this file.");
    return;
  }
  const items = server.channels(uri).then((channels) =>
    channels.map((channel) => ({
      channel,
      // In a label, `$(name)` would be drawn as an icon.
      label: channel?.replaceAll("$(", "\\$(") ?? "No tenant",
      description: channel === current.channel ? "current" : "",
    })),
  );
  const picked = await window.showQuickPick(items, { placeHolder: "The tenant to preview and run as" });
  if (picked) await server.tenant(uri, { channel: picked.channel });
}
