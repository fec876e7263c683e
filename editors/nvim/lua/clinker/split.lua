--- A split with the rows of the node under the cursor. There is one, and it follows the current pipeline.
local previews = require("clinker.previews")
local render = require("clinker.render")
local server = require("clinker.server")

local M = {}

local HEIGHT = 14
local namespace = vim.api.nvim_create_namespace("clinker.split")

---@class clinker.Split
---@field buffer integer
---@field pipeline integer
---@field cursor integer The cursor's line in the pipeline.
---@field preview clinker.Preview
---@field node clinker.Node? The node on show.
---@field lines clinker.Line[]

---@type clinker.Split?
local current

--- The node at or above a line, or else the first.
---@param nodes clinker.Node[]
---@param line integer
---@return clinker.Node?
local function node_at(nodes, line)
  local found
  for _, node in ipairs(nodes) do
    if node.line <= line and (not found or node.line > found.line) then
      found = node
    end
  end
  return found or nodes[1]
end

---@param buffer integer
---@param lines clinker.Line[]
local function write(buffer, lines)
  local texts, highlights = {}, {}
  for row, line in ipairs(lines) do
    local text = ""
    for _, chunk in ipairs(line) do
      if chunk[2] then
        table.insert(highlights, { row - 1, #text, { end_col = #text + #chunk[1], hl_group = chunk[2] } })
      end
      text = text .. chunk[1]
    end
    texts[row] = text
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, texts)
  vim.bo[buffer].modifiable = false
  for _, highlight in ipairs(highlights) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(highlight))
  end
end

---@param split clinker.Split
local function draw(split)
  local node, lines = node_at(split.preview.nodes, split.cursor), {}
  if node then
    local heading = ("%s %s  %s"):format(node.type, node.name, node.summary)
    table.insert(lines, { render.chunk(heading, "ClinkerMuted") })
    vim.list_extend(lines, render.node(node))
  end
  -- In the window bar it stays in sight as the rows scroll.
  local text, group = unpack(render.status(split.preview))
  for _, window in ipairs(vim.fn.win_findbuf(split.buffer)) do
    vim.wo[window][0].winbar = ("%%#%s#%s"):format(group, (text:gsub("%%", "%%%%")))
  end
  split.node, split.lines = node, lines
  write(split.buffer, lines)
end

---@param split clinker.Split
---@param pipeline integer
local function follow(split, pipeline)
  previews.unwatch(split.pipeline, "split")
  split.pipeline, split.cursor = pipeline, vim.fn.line(".")
  split.preview = { nodes = {}, problem = "running the pipeline…" }
  draw(split)
  previews.watch(pipeline, "split", function(preview)
    split.preview = preview
    draw(split)
  end)
end

---@param split clinker.Split
local function on_cursor(split)
  local buffer = vim.api.nvim_get_current_buf()
  if buffer == split.pipeline then
    split.cursor = vim.fn.line(".")
    if node_at(split.preview.nodes, split.cursor) ~= split.node then
      draw(split)
    end
  elseif vim.bo[buffer].filetype == "yaml" and server.client(buffer) then
    follow(split, buffer)
  end
end

---@param pipeline integer
---@return clinker.Split
local function open(pipeline)
  local buffer = vim.api.nvim_create_buf(false, true)
  local split = { buffer = buffer, pipeline = pipeline }
  vim.api.nvim_buf_set_name(buffer, "clinker://preview")
  local window = vim.api.nvim_open_win(buffer, false, { split = "below", height = HEIGHT, style = "minimal" })
  vim.wo[window].wrap = false
  vim.wo[window].winfixheight = true
  vim.bo[buffer].bufhidden = "wipe"

  vim.keymap.set("n", "q", M.close, { buffer = buffer, desc = "Close the preview" })
  vim.keymap.set("n", "<CR>", function()
    local address = vim.tbl_get(split.lines, vim.fn.line("."), "address")
    if address then
      require("clinker.trace").show(split.pipeline, address)
    end
  end, { buffer = buffer, desc = "Trace this row" })
  vim.bo[buffer].filetype = "clinker-preview"

  local group = vim.api.nvim_create_augroup("clinker.split", {})
  vim.api.nvim_create_autocmd({ "BufEnter", "CursorMoved", "CursorMovedI" }, {
    group = group,
    callback = function()
      on_cursor(split)
    end,
  })
  vim.api.nvim_create_autocmd("BufUnload", {
    group = group,
    buffer = buffer,
    callback = function()
      vim.api.nvim_del_augroup_by_id(group)
      previews.unwatch(split.pipeline, "split")
      current = nil
    end,
  })
  follow(split, pipeline)
  return split
end

---@param pipeline integer
function M.open(pipeline)
  current = current or open(pipeline)
end

---@return boolean was_open
function M.close()
  local split = current
  if split then
    vim.api.nvim_buf_delete(split.buffer, { force = true })
  end
  return split ~= nil
end

--- The pipeline that a buffer stands for: itself, unless it is the split.
---@param buffer integer
function M.pipeline_of(buffer)
  return current and current.buffer == buffer and current.pipeline or buffer
end

return M
