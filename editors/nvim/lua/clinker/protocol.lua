---@meta
-- What our own requests take and answer. Lines count from 1, rows and columns from 0.

---@class clinker.Preview
---@field problem string? Why the pipeline has no rows at all.
---@field sampled boolean?
---@field pass { state: "running"|"stopped", problem: string? }? The pass that is to replace this sample.
---@field nodes clinker.Node[]
---@field findings clinker.Finding[]?
---@field tenant { pipeline: string, channel: string? }? Only where channels may run the pipeline.
---@field comparison clinker.Comparison? Only while it is asked for.

--- The newest text against git's HEAD.
---@class clinker.Comparison
---@field problem string?
---@field summary string? Unless it is still running, or has a problem.
---@field nodes { name: string, ports: clinker.PortChanges[] }[] Only those that differ.

---@class clinker.PortChanges
---@field name string?
---@field added integer
---@field removed integer
---@field changed integer
---@field summary string
---@field headings string[]
---@field rows { change: "added"|"removed"|"changed", texts: string[], old: (string?)[] }[]

---@class clinker.Finding
---@field line integer
---@field message string
---@field rows clinker.Place[] The rows of data files that it is about.

---@class clinker.Place
---@field path string Relative to the pipeline's folder.
---@field line integer
---@field character integer? Counts code points.
---@field cell integer? The cell's place in its line of a CSV file, from 1.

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
---@field inputs { node: string, port: string? }[]
---@field lookups { input: string, summary: string }[]? How each lookup input of a combine fared.
---@field ports clinker.Port[]

---@class clinker.Port
---@field name string? The main port has none.
---@field row_count integer
---@field columns { name: string, type: string }[]
---@field headings string[] The columns' names, fit to show.
---@field rows any[][] The first of the `row_count` rows.
---@field texts string[][] Their cells, fit to show.
---@field marks { row: integer, group: integer?, changed: integer[], synthesized: boolean }[]
---@field glances (string?)[]? For each column, a phrase on its values, if this node defines it.

---@class clinker.Page: clinker.Port
---@field matched integer
---@field searched "condition"|"text"|nil
---@field problem string?

---@class clinker.TraceQuestion
---@field node string
---@field port string?
---@field row integer
---@field column string? The cell to explain.
---@field whole boolean Whether `row` counts in the whole run, as a page does, or in the last preview.

---@class clinker.Trace
---@field sources clinker.Place[]
---@field folded integer How many rows of a very large group were not followed.
---@field steps { node: string, port: string?, text: string }[]
---@field explanation clinker.Reason[]?

--- One entry of an explanation. The deeper ones that follow explain it; a remark has no name or value.
---@class clinker.Reason: clinker.Place
---@field depth integer
---@field node string
---@field name string?
---@field value string?
---@field text string
