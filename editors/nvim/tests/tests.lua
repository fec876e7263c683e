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
  editor:stops_seeing("from data/leases.csv:4")
  editor:type("<C-w>jq")
  editor:stops_seeing("fill_gaps  12 rows")
  editor:type(":ClinkerPreview<CR>")
  editor:sees("fill_gaps  12 rows")
end

tests["a search stays from node to node and while typing, and leads to why a row is gone"] = function(editor)
  editor:write("in.csv", "who\nAda\nBob\n")
  write_transform(editor, 'filter who != "Bob"')
  editor:open("p.yaml")
  editor:type("/filter<CR>:ClinkerPreview<CR>")
  editor:sees("calc  1 row")
  editor:type('<C-w>jswhoo == "Bob"<CR>')
  editor:sees("`whoo`")
  editor:type("s<C-u>bob<CR>")
  editor:sees("to see why a row is gone, trace it in src")
  editor:type("<C-w>kgg")
  editor:sees("src  2 rows  1 match the text bob")
  editor:type("<C-w>jG0<CR>")
  editor:sees("row 2 of src")
  editor:sees("calc: filtered out")
  editor:type("<C-w>h:%s/Bob/Ada/<CR>")
  editor:sees("calc  1 row  1 match the text bob")
  editor:sees("calc: filtered out")
end

tests["the split reaches any row, sorts, and copies"] = function(editor)
  local names = {}
  for number = 1, 3000 do
    names[number] = ("n%04d\n"):format(number)
  end
  editor:write("in.csv", "who\n" .. table.concat(names))
  write_transform(editor, "emit sum = 0.1 + 0.2")
  editor:open("p.yaml")
  editor:type("/emit<CR>:ClinkerPreview<CR>")
  editor:sees("calc  3000 rows\n")
  editor:type("<C-w>j]]")
  editor:sees("rows 201–400")
  editor:type("2500G")
  editor:sees("n2500")
  editor:type('$"aycgg/who<CR>oo')
  editor:sees("by who ↓, rows 1–200")
  editor:sees("n3000")
  editor:type('"byr')
  editor:sees("copied the rows")
  assert(editor:lua("return vim.fn.getreg('a')") == "0.30000000000000004")
  assert(vim.startswith(editor:lua("return vim.fn.getreg('b')"), "who\tsum\nn3000\t0.30000000000000004\n"))
end

tests["the split shows one port, and <Tab> the next"] = function(editor)
  editor:open("backfill.yaml")
  editor:type("/high_turnover<CR>:ClinkerPreview<CR>")
  editor:sees("screen  5 rows  <Tab> screen.review (5)")
  editor:type("<C-w>j<Tab>")
  editor:sees("screen.review  5 rows  <Tab> screen (5)")
end

tests["in the shop, a negative total leads from the sink to its cell of customers.csv"] = function(editor)
  local python = vim.fs.joinpath(editor.repository, ".venv/bin/python")
  assert(
    vim.system({ python, "-m", "tests.shop", editor.workspace }, { cwd = editor.repository }):wait().code == 0
  )
  -- A busy machine must not meet the limit.
  editor:write("clinker-lsp.toml", "preview.seconds = 600")
  editor:open("shop.yaml")
  editor:type("/name: eu_orders<CR>:ClinkerPreview<CR>")
  editor:sees("sink eu_orders")
  editor:type("<C-w>jstotal <lt> 0.0<CR>")
  editor:sees("match the condition total < 0.0")
  editor:type("G$F-<CR>")
  editor:sees("total = -")
  editor:sees("rebate = 5.0  read from")
  editor:type("/rebate = 5.0  read from<CR><CR>")
  editor:sees("customers.csv ")
  local at_cursor = "return { vim.fn.expand('%:t'), vim.fn.getline('.'):sub(9), vim.fn.col('.') }"
  editor:wait("the cell", function()
    return vim.deep_equal(editor:lua(at_cursor), { "customers.csv", ",DE,5", 13 })
  end)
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
  -- On the last row this takes hours.
  local runaway = ("who.split('a').filter(it => "):rep(6) .. "false" .. (").length() < 0"):rep(6)
  write_transform(editor, "emit n = " .. runaway)
  editor:open("p.yaml")
  editor:type(":ClinkerPreview<CR>:ClinkerInline<CR>")
  editor:sees("\nreading the whole files…")
  editor:sees("▏ src  1000 rows  from a sample  reading the whole files…")
  editor:type(":%s/who.split.*/1/<CR>")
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

tests["the rows follow the picked tenant, and an overlay shows its own"] = function(editor)
  for name, kind in vim.fs.dir(editor.repository .. "/examples/tenants", { depth = 3 }) do
    if kind == "file" then
      editor:write(name, editor:shipped("examples/tenants/" .. name))
    end
  end
  editor:open("pipeline/invoices.yaml", editor:plugin() .. [[
    vim.ui.select = function(items, options, choose)
      _G.offered = vim.tbl_map(options.format_item, items)
      choose(items[_G.choice])
    end
  ]])
  editor:sees("6 rows")
  editor:type("G:ClinkerPreview<CR>")
  editor:sees("│ EUR")
  editor:type(":lua choice = 3<CR>:ClinkerTenant<CR>")
  editor:sees("as tenant.birch")
  editor:sees("│ CHF")
  local offered = table.concat(editor:lua("return _G.offered"), ", ")
  assert(offered == "no tenant, tenant.alder, tenant.birch, tenant.cedar", offered)
  editor:type(":lua choice = 1<CR>:ClinkerTenant<CR>")
  editor:sees("│ EUR")
  editor:type(":1wincmd w<CR>:edit channel/cedar/invoices.yaml<CR>12G:ClinkerInline<CR>")
  editor:sees("- op: set priced: 6 → 6 rows")
  editor:sees("as tenant.cedar")
  editor:sees("▏ priced  6 rows")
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

tests["a server in pipx's folder is found without PATH"] = function(editor)
  editor:open("backfill.yaml", [[
    local home = vim.fn.getcwd() .. "/home"
    vim.fn.mkdir(home .. "/.local/bin", "p")
    vim.uv.fs_symlink(vim.fn.exepath("clinker-lsp"), home .. "/.local/bin/clinker-lsp")
    vim.env.HOME, vim.env.PATH = home, "/usr/bin:/bin"
  ]] .. editor:plugin())
  editor:sees("8 → 10 rows")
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

---@param editor Editor
---@return string
local function manuals_snippet(editor)
  return assert(editor:shipped("docs/neovim.md"):match("## Without the plugin.-```lua\n(.-)```"))
end

tests["the manual's snippet works without the plugin"] = function(editor)
  editor:open("backfill.yaml", manuals_snippet(editor))
  editor:sees("5 kept, 5 → review")
  editor:type(":%s/screen.review/screen.reviw/<CR>")
  editor:blames("reviw")
end

for setup, init in pairs({ ["the plugin"] = require("editor").plugin, ["the snippet"] = manuals_snippet }) do
  tests["new counts are drawn though the screen redraws first, with " .. setup] = function(editor)
    editor:write("in.csv", "who\nAda\n")
    write_transform(editor, "emit s = who")
    editor:open("p.yaml", init(editor))
    editor:lua([[vim.cmd("autocmd LspRequest * redraw!")]])
    editor:sees("name: src 1 row")
    editor:write("in.csv", "who\nAda\nBo\n")
    editor:sees("name: src 2 rows")
  end

  tests["counts that changed while a buffer was hidden are drawn, with " .. setup] = function(editor)
    editor:write("in.csv", "who\nAda\n")
    write_transform(editor, "emit s = who")
    editor:open("p.yaml", init(editor))
    editor:sees("name: src 1 row")
    editor:type(":edit in.csv<CR>")
    editor:stops_seeing("name: src")
    editor:lua([[
      local refresh = vim.lsp.handlers["workspace/inlayHint/refresh"]
      vim.lsp.handlers["workspace/inlayHint/refresh"] = function(...)
        vim.g.refreshed = true
        return refresh(...)
      end
    ]])
    editor:type("oBo<Esc>:write<CR>")
    editor:wait("the new preview", function()
      return editor:lua("return vim.g.refreshed == true")
    end)
    editor:type(":buffer p.yaml<CR>")
    editor:sees("name: src 2 rows")
  end
end

tests[":ClinkerNew writes a pipeline for the open file, and previews it"] = function(editor)
  editor:open("data/leases.csv")
  editor:type(":ClinkerNew<CR>")
  editor:sees("{name: moved_in, type: date}")
  editor:sees("Marchetti")
  editor:write("empty 1.csv", "")
  editor:type(":ClinkerNew empty\\ 1.csv<CR>")
  editor:sees("it is empty")
end

tests["a test is extracted, fails, is updated and shows its coverage"] = function(editor)
  editor:write("in.csv", "who\nAda\n")
  write_transform(editor, 'emit n = if who == "Ada" then 1 else 0')
  editor:open("p.yaml")
  editor:type(":ClinkerTest extract<CR>")
  editor:sees("These files hold real data")
  editor:type(":%s/then 1/then 2/<CR>:ClinkerTest<CR>")
  editor:sees("out.jsonl: 1 changed (n)")
  editor:type(":ClinkerTest update<CR>")
  editor:sees("updated p.tests/extracted")
  editor:type(":ClinkerTest coverage<CR>")
  editor:sees("p.yaml|11 col 46| no test takes the arm `else 0`")
end

tests["a toggle compares the unsaved text with HEAD"] = function(editor)
  editor:write("in.csv", "who\nAda\nBo\n")
  write_transform(editor, "emit s = who")
  local author = { "-c", "user.name=Test", "-c", "user.email=test@example.com" }
  for _, words in ipairs({ { "init" }, { "add", "." }, { "commit", "--message", "A version" } }) do
    local command = vim.iter({ "git", author, words }):flatten():totable()
    assert(vim.system(command, { cwd = editor.workspace }):wait().code == 0)
  end
  editor:open("p.yaml")
  editor:sees("2 rows")
  editor:type("/emit<CR>:ClinkerDiff<CR>")
  editor:sees("nothing is edited since HEAD")
  editor:type([[:s/emit s = who/filter who != "Bo" emit s = who.upper()/<CR>]])
  editor:sees("name: out vs HEAD: 1 removed, 1 changed (s)")
  editor:sees("- Bo  │ Bo")
  editor:sees("~ Ada │ Ada → ADA")
  editor:type(":ClinkerDiff<CR>")
  editor:stops_seeing("vs HEAD")
end

tests["a moved file keeps its users, and a change on disk shows"] = function(editor)
  editor:write("second.yaml", editor:shipped("examples/backfill.yaml"))
  editor:write("backfill.tests/default/test.toml", 'version = 1\npipeline = "../../backfill.yaml"\n')
  editor:open("backfill.yaml")
  editor:sees("5 kept, 5 → review")
  editor:type(":ClinkerMove data/leases.csv data/é.csv<CR>")
  editor:sees("path: data/é.csv")
  editor:type(":ClinkerMove gaps.yaml<CR>")
  editor:wait("the move", function()
    return vim.uv.fs_stat(editor.workspace .. "/gaps.yaml")
  end)
  assert(vim.fn.readfile(editor.workspace .. "/gaps.tests/default/test.toml")[2]:find("gaps.yaml"))
  editor:sees("5 kept, 5 → review")
  editor:write("data/é.csv", "flat,tenant,moved_in,idle_days,rent\n1A,Ada,2024-01-01,0,900\n")
  editor:sees("1 kept")
  editor:type(":ClinkerUsers data/é.csv<CR>")
  editor:sees("second.yaml|")
  editor:sees("gaps.yaml|")
end

return tests
