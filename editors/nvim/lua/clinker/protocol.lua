---@meta
-- What `clinker/preview` and `clinker/trace` answer. Lines count from 1, rows and columns from 0.

---@class clinker.Preview
---@field problem string? Why the pipeline has no rows at all.
---@field sampled boolean?
---@field pass { state: "running"|"stopped", problem: string? }? The pass that is to replace this sample.
---@field nodes clinker.Node[]

---@class clinker.Node
---@field name string
---@field type string
---@field line integer
---@field end_line integer
---@field problem string? Why this node has no ports.
---@field sampled boolean
---@field approximate boolean Whether a row shown may not be a row of the whole run.
---@field fixture string? The file that stands in for a source's own.
---@field summary string
---@field ports clinker.Port[]

---@class clinker.Port
---@field name string? The main port has none.
---@field row_count integer
---@field columns { name: string, type: string }[]
---@field headings string[] The columns' names, fit to show.
---@field rows any[][] The first of the `row_count` rows.
---@field texts string[][] Their cells, fit to show.
---@field marks { group: integer?, changed: integer[], synthesized: boolean }[]

---@class clinker.RowAddress
---@field node string
---@field port string|vim.NIL
---@field row integer

---@class clinker.Trace
---@field sources { path: string, line: integer }[]
---@field steps { node: string, port: string?, text: string }[]
