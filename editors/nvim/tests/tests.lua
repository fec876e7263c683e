---@type table<string, fun(editor: Editor)>
local tests = {}

---@param editor Editor
---@param cxl string
local function write_transform(editor, cxl)
  editor:write(
    "p.yaml",
    ([[
pipeline: { name: p }
nodes:
  - type: source
    name: src
    config: { name: src, type: csv, path: in.csv, schema: [{ name: who, type: string }] }
  - type: transform
    name: calc
    input: src
    config:
      cxl: |
        %s
  - type: sink
    name: out
    input: calc
    config: { name: out, type: csv, path: out.csv }
]]):format(cxl)
  )
end

tests["a pipeline shows its row counts and a mistake, with no setup"] = function(editor)
  editor:open("backfill.yaml")
  editor:sees("8 → 10 rows, 2 changed, 2 synthesized")
  editor:sees("5 kept, 5 → review")
  editor:type(":%s/screen.review/screen.reviw/<CR>")
  editor:blames("reviw")
end

tests["an error after non-ASCII text underlines the right bytes"] = function(editor)
  editor:write("in.csv", "who\nAda\n")
  write_transform(editor, 'emit s = "é🚚".concat(nope)')
  editor:open("p.yaml")
  editor:blames("nope")
end

tests["other YAML gets no server, until it is saved as a pipeline"] = function(editor)
  local others = {
    ["benthos.yaml"] = "pipeline:\n  processors: []\n",
    ["kind.yaml"] = "kind: Cluster\nnodes:\n  - role: worker\n",
    ["new.yaml"] = "",
  }
  for name, text in pairs(others) do
    editor:write(name, text)
  end
  editor:open("benthos.yaml")
  editor:type(":edit kind.yaml<CR>:edit new.yaml<CR>:edit backfill.yaml<CR>")
  editor:sees("5 kept, 5 → review")
  for name in pairs(others) do
    assert(not editor:is_attached(name), name)
  end
  editor:type(":buffer new.yaml<CR>:silent read backfill.yaml<CR>:silent write<CR>")
  editor:wait("the server", function()
    return editor:is_attached("new.yaml")
  end)
end

tests["a module gets the server"] = function(editor)
  editor:write("rules/tax.cxl", "fn gross(net) = net * rait\n")
  editor:open("rules/tax.cxl")
  editor:blames("rait")
end

tests["the split follows the cursor and unsaved edits, and traces a row"] = function(editor)
  editor:open("backfill.yaml")
  editor:type(":ClinkerPreview<CR>")
  editor:sees("leases  8 rows")
  editor:type("/long_vacancy<CR>")
  editor:sees("│~ 1A     │ Marchetti │ 2024-06-01 │         0 │  990")
  editor:sees("└+ 1A     │ (vacant)  │ 2024-03-01 │        92 │    0")
  editor:type(":%s/> 30/> 5/<CR>")
  editor:sees("fill_gaps  12 rows")
  editor:type("<C-w>j/Marchetti<CR><CR>")
  editor:sees("from data/leases.csv:4")
  editor:type("q")
  editor:stops_seeing("fill_gaps  12 rows")
  editor:type(":ClinkerPreview<CR>")
  editor:sees("fill_gaps  12 rows")
end

tests["virtual lines show each port, live, until they are toggled off"] = function(editor)
  editor:open("backfill.yaml")
  editor:type(":ClinkerInline<CR>")
  editor:sees("▏ screen.review  5 rows")
  editor:type(":%s/count(\\*) > 3/count(*) > 2/<CR>")
  editor:sees("▏ screen.review  8 rows")
  editor:type(":ClinkerInline<CR>")
  editor:stops_seeing("▏")
end

tests["cells stay text, and wide ones line up"] = function(editor)
  editor:write("in.csv", 'who\n日本語\n"two\nlines"\n\27[31m\n' .. ("語"):rep(50) .. "\n")
  write_transform(editor, "emit n = 9007199254740991")
  editor:open("p.yaml")
  editor:type("/emit<CR>:ClinkerPreview<CR>")
  editor:sees("日本語" .. (" "):rep(33) .. " │ 9007199254740991")
  editor:sees("two\\nlines" .. (" "):rep(29) .. " │")
  editor:sees("\\x1b[31m" .. (" "):rep(31) .. " │")
  editor:sees(("語"):rep(19) .. "… │")
end

tests["a sample says so, and the whole file can be read"] = function(editor)
  editor:write("in.csv", "who\n" .. ("Ada\n"):rep(3000))
  editor:write("clinker-lsp.toml", "preview.exact = false")
  write_transform(editor, "emit n = 1")
  editor:open("p.yaml")
  editor:type(":ClinkerPreview<CR>")
  editor:sees("src  1000 rows  from a sample")
  editor:sees(":ClinkerWhole reads it all")
  editor:type(":ClinkerWhole<CR>")
  editor:sees("src  3000 rows\n")
end

tests["exact counts follow the sample unasked"] = function(editor)
  editor:write("in.csv", "who\n" .. ("Ada\n"):rep(2999) .. ("a"):rep(80) .. "!\n")
  editor:write("clinker-lsp.toml", "preview.seconds = 600")
  -- On the last row this takes years.
  write_transform(editor, "emit n = who.matches('^(a+)+$')")
  editor:open("p.yaml")
  editor:type(":ClinkerPreview<CR>:ClinkerInline<CR>")
  editor:sees("\nreading the whole files…")
  editor:sees("▏ src  1000 rows  from a sample  reading the whole files…")
  editor:type(":%s/who.matches.*/1/<CR>")
  editor:sees("\ncounts are exact")
  editor:sees("src  3000 rows\n")
end

tests["a fixture and an approximate node say so"] = function(editor)
  editor:write("other.csv", "who\n" .. ("Ada\n"):rep(3000))
  editor:write("clinker-lsp.toml", 'preview = { exact = false, fixtures = { src = "other.csv" } }')
  write_transform(editor, "emit n = count(*)")
  editor:open("p.yaml")
  editor:type(
    ":%s/type: transform/type: aggregate/<CR>:%s/cxl: |/group_by: []\\r      &/<CR>:ClinkerInline<CR>"
  )
  editor:sees("from the fixture other.csv")
  editor:sees("calc  1 row  from a sample  ≈ approximate")
end

tests["a missing server gets one message"] = function(editor)
  editor:open("backfill.yaml", editor:plugin() .. [[
    vim.lsp.config("clinker", { cmd = { "no-such-server" } })
    _G.notices = {}
    vim.notify = function(text) table.insert(_G.notices, text) end
  ]])
  editor:type(":edit<CR>:silent write<CR>:checkhealth clinker<CR>")
  editor:sees("ERROR cannot find")
  local notices = editor:lua("return _G.notices")
  assert(#notices == 1 and notices[1]:find("pipx install"), vim.inspect(notices))
end

tests["checkhealth finds the server"] = function(editor)
  editor:open("backfill.yaml")
  editor:type(":checkhealth clinker<CR>")
  editor:sees("OK clinker-lsp ")
end

tests["help opens, and its tags are fresh"] = function(editor)
  editor:write("doc/clinker.txt", editor:shipped("editors/nvim/doc/clinker.txt"))
  editor:open("backfill.yaml")
  editor:type(":helptags doc<CR>:help :ClinkerPreview<CR>")
  editor:sees("Toggle a split")
  local fresh = table.concat(vim.fn.readfile(editor.workspace .. "/doc/tags"), "\n") .. "\n"
  assert(fresh == editor:shipped("editors/nvim/doc/tags"), "run :helptags editors/nvim/doc")
end

tests["the manual's snippet works without the plugin"] = function(editor)
  local snippet = editor:shipped("docs/neovim.md"):match("## Without the plugin.-```lua\n(.-)```")
  editor:open("backfill.yaml", assert(snippet))
  editor:sees("5 kept, 5 → review")
  editor:type(":%s/screen.review/screen.reviw/<CR>")
  editor:blames("reviw")
end

return tests
