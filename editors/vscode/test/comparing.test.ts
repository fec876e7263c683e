/** The unsaved text against HEAD. */
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { Workbench } from "./workbench";

const files = {
  "clinker-lsp.toml": "preview.seconds = 600",
  "sold.csv": "who,qty\nAda,0\nBo,1\nCy,2\n",
  "sales.yaml": `pipeline: { name: sales }
nodes:
  - type: source
    name: sold
    config: { name: sold, type: csv, path: sold.csv, schema: [{ name: who, type: string }, { name: qty, type: int }] }
  - type: transform
    name: priced
    input: sold
    config:
      cxl: emit total = qty + 1
  - type: sink
    name: out
    input: priced
    config: { name: out, type: csv, path: out.csv }
`,
};

test("a toggle compares the unsaved text with HEAD", () =>
  Workbench.with({ files }, async (workbench) => {
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    for (const words of [["init"], ["add", "."], [...author, "commit", "--message", "A version"]]) {
      execFileSync("git", words, { cwd: workbench.workspace, stdio: "ignore" });
    }
    const { panel } = workbench;
    await workbench.open("sales.yaml");
    await workbench.command("Clinker: Compare with HEAD");
    await panel.getByText("Nothing is edited since HEAD.").waitFor();

    await workbench.replace("emit total = qty + 1", "filter qty > 0 emit total = qty * 2");
    await workbench.line("vs HEAD: 1 removed, 1 changed (total)").waitFor();
    await panel.locator(".box", { hasText: "priced" }).getByText("−1 ~1").waitFor();
    await panel.locator('tr[data-change="removed"]', { hasText: "Ada" }).waitFor();
    await panel.locator('tr[data-change="changed"]', { hasText: "3 → 4" }).waitFor();

    await panel.getByRole("button", { name: "Stop comparing" }).click();
    await panel.getByRole("grid", { name: "Rows" }).waitFor();
    await workbench.line("vs HEAD").waitFor({ state: "detached" });
  }));
