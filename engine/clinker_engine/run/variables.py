"""Where compiled CXL finds a row's columns and the `$` variables."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.variables import Declared, constants, declares
from clinker_engine.config.model.composition import Composition
from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.config.tree import YamlNode, plain
from clinker_engine.cxl.compiler import bindings as cxl
from clinker_engine.lazy import cached_property
from clinker_engine.run import quirks
from clinker_engine.run.clock import Clock, new_id
from clinker_engine.run.documents import document_of
from clinker_engine.run.errors import Unsupported
from clinker_engine.run.origins import MERGED, Origins, row_number
from clinker_engine.run.rows import Row, RowSchema, origin_of, tag_of
from clinker_engine.run.step import Step
from clinker_engine.run.unset_variables import require_known
from clinker_engine.values.dates import DateTime
from clinker_engine.values.types import INT, STRING
from clinker_engine.values.values import Value, saturated

# Clinker fills these only once the run is over.
_COUNTERS = ("total_count", "ok_count", "dlq_count", "filtered_count", "distinct_count")
_OF_CLOCK = (
    "$pipeline.start_time", "$pipeline.execution_id", "$pipeline.batch_id",
    "$source.batch", "$source.ingestion_timestamp",
)  # fmt: skip


class Variables:
    """The `$` variables of one run."""

    def __init__(self, pipeline: Pipeline, graph: Graph, origins: Origins) -> None:
        self._pipeline, self._graph, self._origins = pipeline, graph, origins
        transforms = [node.config for node in pipeline.nodes if isinstance(node, TransformNode)]
        declared = [
            *constants(pipeline),
            *(one for config in transforms for one in declares(config.declares)),
        ]
        self._defaults = dict(_defaults(declared, graph))
        self._types = {f"${one.key}": one.section.type for one in declared}
        self._declarations: dict[str, YamlNode | None] = {f"${one.key}": one.section.yaml for one in declared}
        self._declarations["$pipeline.name"] = pipeline.pipeline.yaml.get("name")
        # What was emitted to `$pipeline` by name, and to `$source` by name and file.
        self._written: dict[tuple[str, str | None], Value] = {}
        self.started = DateTime.now()
        self._is_stopped = False
        # Whether any CXL that was compiled reads the time or the run's ids.
        self.reads_clock = False

    def stop_clock(self, clock: Clock) -> None:
        """Call it before any CXL is compiled."""
        self.started, self.execution_id, self.batch_id = clock
        self._is_stopped = True

    @cached_property
    def execution_id(self) -> str:
        return new_id()

    @cached_property
    def batch_id(self) -> str:
        return new_id()

    @cached_property
    def record_defaults(self) -> dict[str, Value]:
        return {name: value for name, value in self._defaults.items() if name.startswith("$record.")}

    def bindings(self, step: Step[Any], schema: RowSchema) -> cxl.Bindings:
        """The bindings of CXL that reads rows of `schema` from the variable `row`."""
        width = len(schema.types)
        return cxl.Bindings(
            self.slots(step, schema),
            store=self._store,
            distinct_values=lambda row: quirks.whole_row(row, width, self._origins),
        )

    def slots(self, step: Step[Any], schema: RowSchema, row: str = "row") -> Mapping[str, cxl.Slot]:
        return _Slots(self, step, schema, row)

    def slot(self, name: str, step: Step[Any], schema: RowSchema, row: str) -> cxl.Slot:
        """Where CXL finds a `$` variable."""
        require_known(self._declarations.get(name))
        self.reads_clock |= name in _OF_CLOCK
        namespace, _, member = name.partition(".")
        if namespace == "$source":
            return self._of_source(member, step, row)
        if namespace == "$pipeline":
            return self._of_pipeline(member, row)
        if namespace == "$record" and name in schema.variables:
            default = schema.variables[name]
            return cxl.Computed(lambda row: (tag_of(row).variables or {}).get(name, default), row=row)
        if namespace == "$config":
            return cxl.Fixed(_parameter(member, step))
        if namespace == "$doc" and (source := schema.sections_unknown_of):
            raise Unsupported(
                f"the fixture of `{source}` is a plain table, which has no `{name}`; "
                "give it one in the source's own format"
            )
        if namespace == "$doc" and schema.tagged_documents:
            section, _, field = member.partition(".")
            return cxl.Computed(lambda row: document_of(row).sections.get(section, {}).get(field), row=row)
        return cxl.Fixed(self._defaults.get(name) if namespace == "$vars" else None)

    def now(self) -> cxl.Slot:
        """Raises `KeyError` while the clock runs, so that CXL reads it anew for each row."""
        self.reads_clock = True
        if not self._is_stopped:
            raise KeyError("$now")
        return cxl.Fixed(self.started)

    def _of_pipeline(self, member: str, row: str) -> cxl.Slot:
        if member in _COUNTERS:
            return cxl.Fixed(0)
        if member in ("execution_id", "batch_id"):
            return cxl.Fixed(getattr(self, member))
        if member in ("name", "start_time"):
            return cxl.Fixed(str(self._pipeline.pipeline.name) if member == "name" else self.started)
        name = f"$pipeline.{member}"
        return cxl.Computed(lambda _: self._written.get((name, None), self._defaults.get(name)), row=row)

    def _of_source(self, member: str, step: Step[Any], row: str) -> cxl.Slot:
        origins = self._origins
        match member.split("."):
            case ["row"]:
                return cxl.Computed(lambda row: row_number(origin_of(row)), INT, row)
            case ["name" | "file" | "path"] if quirks.forgets_source(step.node.incoming):
                return cxl.Fixed(MERGED.name)
            case ["name"]:
                return cxl.Computed(lambda row: str(origins.file(origin_of(row)).source), STRING, row)
            case ["file" | "path"]:
                return cxl.Computed(self._file_name, STRING, row)
            case ["batch"]:
                return cxl.Fixed(self.batch_id)
            case ["ingestion_timestamp"]:
                return cxl.Fixed(self.started)
            case ["count"]:
                return cxl.Fixed(None) if step.fused else cxl.Computed(self._count, row=row)
            case [input, name]:
                paths = [*map(Path, sorted(_files_above(input, step.outermost.analysis)))]
                return cxl.Computed(lambda _: self._first_of(paths, f"$source.{name}"), row=row)
        return cxl.Computed(lambda row: self._of_file(f"$source.{member}", self._file_name(row)), row=row)

    def _file_name(self, row: Row) -> str:
        return self._origins.file(origin_of(row)).name

    def _count(self, row: Row) -> int:
        file, read = self._origins.file(origin_of(row)), self._origins.rows_read
        return read.total() if file is MERGED else read[file.source]

    def _of_file(self, name: str, file: str) -> Value:
        if (name, file) not in self._written and file != MERGED.name:
            # A tenant sets a `$source` variable for one source.
            source = next((one.source for one in self._origins.files if one.name == file), None)
            given = self._graph.overridden(f"source.{source}.{name.removeprefix('$source.')}")
            value = (
                _typed(given, self._types[name])
                if given and name in self._types
                else self._defaults.get(name)
            )
            self._written[name, file] = value
        return self._written.get((name, file))

    def _first_of(self, paths: list[Path], name: str) -> Value:
        read = (file.name for path in paths for file in self._origins.files if Path(file.name) == path)
        return next((value for file in read if (value := self._of_file(name, file)) is not None), None)

    def _store(self, name: str, row: Row, value: Value) -> None:
        self._written[name, self._file_name(row) if name.startswith("$source.") else None] = value


class _Slots(Mapping[str, cxl.Slot]):
    """Makes a slot only when it is asked for, so that wide rows cost nothing. It lists only the columns."""

    def __init__(self, variables: Variables, step: Step[Any], schema: RowSchema, row: str) -> None:
        self._variables, self._step, self._schema, self._row = variables, step, schema, row

    def __getitem__(self, name: str) -> cxl.Slot:
        if name in self._schema.types:
            return cxl.Cell(self._schema.index[name], self._schema.types[name], self._row)
        if name == "$now":
            return self._variables.now()
        if name.startswith("$"):
            return self._variables.slot(name, self._step, self._schema, self._row)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._schema.types)

    def __len__(self) -> int:
        return len(self._schema.types)


def _files_above(input: str, graph: Graph) -> Iterator[str]:
    """For `$source.INPUT.name`: the `path` of each source above a combine's qualifier or a merge's input."""
    edges = (edge for node in graph.nodes if node.kind in ("combine", "merge") for edge in node.inputs)
    for edge in edges:
        if edge.node and (edge.alias or edge.node) == input:
            sources = graph.stream_from(graph.by_name[edge.node]).sources
            yield from filter(None, (source.model.config.path for source in sources))


def _defaults(declared: Iterable[Declared], graph: Graph) -> Iterator[tuple[str, Value]]:
    for one in declared:
        if (default := graph.overridden(one.key) or getattr(one.section, "default", None)) is not None:
            yield f"${one.key}", _typed(default, one.section.type)


def _parameter(name: str, step: Step[Any]) -> Value:
    body = step.analysis.document and step.analysis.document.model
    if not (step.callers and isinstance(body, Composition) and name in body.signature.config_schema):
        return None
    declared: Mapping[Any, Any] = body.signature.config_schema
    given: Mapping[Any, YamlNode] = step.callers[-1].node.model.config
    overridden = step.outermost.analysis.overridden(f"config.{step.callers[-1].node.name}.{name}")
    written = overridden or given.get(name, declared[name].default)
    require_known(written)
    return None if written is None else _typed(written, declared[name].type)


def _typed(written: YamlNode, kind: str) -> Value:
    """The value of a default or a parameter. A date stays text, and a value of the wrong kind is null."""
    value: Value = plain(written)
    if kind in ("int", "float") and type(value) in (int, float):
        return float(value) if kind == "float" else saturated(value)
    return value if type(value) is {"bool": bool, "int": int, "float": float}.get(kind, str) else None
