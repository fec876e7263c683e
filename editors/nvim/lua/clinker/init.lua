--- What the commands do. See `:help clinker`.
local split = require("clinker.split")

local M = {}

---@param act fun(pipeline: integer)
local function with_pipeline(act)
  local buffer = split.pipeline_of(vim.api.nvim_get_current_buf())
  if require("clinker.recognise").is_clinkers(buffer) then
    act(buffer)
  else
    vim.notify("clinker: this buffer is not a pipeline", vim.log.levels.WARN)
  end
end

function M.preview()
  if not split.close() then
    with_pipeline(split.open)
  end
end

function M.inline()
  with_pipeline(require("clinker.inline").toggle)
end

function M.diff()
  with_pipeline(function(pipeline)
    local compare = not vim.b[pipeline].clinker_compare
    vim.b[pipeline].clinker_compare = compare
    require("clinker.previews").fetch(pipeline)
    if compare then
      split.open(pipeline)
    end
  end)
end

function M.tenant()
  with_pipeline(require("clinker.tenants").pick)
end

---@param action string
function M.test(action)
  with_pipeline(function(pipeline)
    require("clinker.tests").run(pipeline, action)
  end)
end

function M.whole()
  with_pipeline(function(pipeline)
    local whole = not vim.b[pipeline].clinker_whole
    vim.b[pipeline].clinker_whole = whole
    vim.notify("clinker: the preview " .. (whole and "waits for whole files" or "starts with a sample"))
    require("clinker.previews").fetch(pipeline)
  end)
end

return M
