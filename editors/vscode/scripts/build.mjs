// Bundles the extension, its webview and its tests into dist/.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const shipped = { bundle: true, minify: true, metafile: true, target: "es2022", outdir: "dist" };
const bundles = await Promise.all([
  build({ ...shipped, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] }),
  build({ ...shipped, entryPoints: { webview: "webview/main.tsx", styles: "webview/styles/index.css" } }),
]);
await build({
  entryPoints: ["test/*.test.ts", "test/screenshot.ts"],
  bundle: true,
  packages: "external",
  platform: "node",
  outdir: "dist/test",
});

const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
const libraries = new Set(inputs.flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = [...libraries].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices.join("\n\n---\n\n"));
copyFileSync("../../LICENSE", "LICENSE.txt");
