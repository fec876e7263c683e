// Generated from `workspace/file_kinds.py` by `make generate`. Do not edit.

export const LANGUAGES = ["cxl", "toml", "yaml"];

// biome-ignore format: one kind a line
export const FILE_KINDS = [
  { name: "module", language: "cxl", fileName: "", patterns: [] },
  { name: "workspace", language: "toml", fileName: "clinker.toml", patterns: [] },
  { name: "composition", language: "yaml", fileName: "", patterns: [/^(?:\{.*)?["']?nodes["']?\s*:/m, /^["']?_compose["']?\s*:/m] },
  { name: "manifest", language: "yaml", fileName: "", patterns: [/^(?:\{\s*)?["']?channel["']?\s*:/m, /\btargets["']?\s*:/m] },
  { name: "group", language: "yaml", fileName: "", patterns: [/^(?:\{\s*)?["']?group["']?\s*:/m, /\btargets["']?\s*:/m] },
  { name: "overlay", language: "yaml", fileName: "", patterns: [/^(?:\{\s*)?["']?channel["']?\s*:/m, /\btarget["']?\s*:/m] },
  { name: "pipeline", language: "yaml", fileName: "", patterns: [/^(?:\{.*)?["']?nodes["']?\s*:/m, /^["']?pipeline["']?\s*:|\btype["']?:\s*["']?(?:source|transform|aggregate|route|merge|combine|reshape|cull|envelope|composition|sink|output)\b/m] },
];
