-- Generated from `workspace/file_kinds.py` by `make generate`. Do not edit.

-- stylua: ignore
return {
  languages = { "cxl", "toml", "yaml" },
  root_markers = { "clinker-lsp.toml", "clinker.toml", ".git" },
  kinds = {
    { name = "module", language = "cxl", file_name = "", patterns = {  } },
    { name = "workspace", language = "toml", file_name = "clinker.toml", patterns = {  } },
    { name = "composition", language = "yaml", file_name = "", patterns = { [==[\v^%(\{.*)?["']?nodes["']?\s*:]==], [==[\v^["']?_compose["']?\s*:]==] } },
    { name = "manifest", language = "yaml", file_name = "", patterns = { [==[\v^%(\{\s*)?["']?channel["']?\s*:]==], [==[\v%(<|>)targets["']?\s*:]==] } },
    { name = "group", language = "yaml", file_name = "", patterns = { [==[\v^%(\{\s*)?["']?group["']?\s*:]==], [==[\v%(<|>)targets["']?\s*:]==] } },
    { name = "overlay", language = "yaml", file_name = "", patterns = { [==[\v^%(\{\s*)?["']?channel["']?\s*:]==], [==[\v%(<|>)target["']?\s*:]==] } },
    { name = "pipeline", language = "yaml", file_name = "", patterns = { [==[\v^%(\{.*)?["']?nodes["']?\s*:]==], [==[\v^["']?pipeline["']?\s*:|%(<|>)type["']?:\s*["']?%(source|transform|aggregate|route|merge|combine|reshape|cull|envelope|composition|sink|output)%(<|>)]==] } },
  },
}
