"""The scope of a CXL program: its context, columns, `$` variables and modules."""

from collections.abc import Callable, Container, Mapping
from enum import Enum
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from clinker_engine.record import Record
from clinker_engine.values.types import DATE_TIME, INT, STRING, Type

if TYPE_CHECKING:
    from clinker_engine.cxl.semantic_model import Module


class CxlContext(Enum):
    """Where in a pipeline the CXL is written. The value is the phrase that messages use."""

    TRANSFORM = "a transform"
    AGGREGATE = "an aggregate node"
    COMBINE_BODY = "a combine's `cxl`"
    COMBINE_WHERE = "a combine's `where`"
    ROUTE_CONDITION = "a route condition"
    RESHAPE_WHEN = "a rule's `when`"
    RESHAPE_VALUE = "a reshape value"
    CULL = "`drop_group_when`"
    LOG_CONDITION = "a log condition"
    ENVELOPE_HEADER = "an envelope header"
    ENVELOPE_FOOTER = "an envelope footer"
    MODULE = "a module"
    SEARCH = "a search"

    @property
    def takes_statements(self) -> bool:
        """Whether it holds statements, rather than a single expression."""
        return self in _WITH_STATEMENTS

    @property
    def tests_rows(self) -> bool:
        return self in _ROW_TESTS

    @property
    def aggregates(self) -> bool:
        return self in _ON_GROUPS


# Looking up a member of an enumeration is slow.
_WITH_STATEMENTS = (CxlContext.TRANSFORM, CxlContext.AGGREGATE, CxlContext.COMBINE_BODY, CxlContext.MODULE)
_ON_GROUPS = (CxlContext.AGGREGATE, CxlContext.CULL, CxlContext.ENVELOPE_FOOTER)
_ROW_TESTS = (
    CxlContext.COMBINE_WHERE,
    CxlContext.ROUTE_CONDITION,
    CxlContext.RESHAPE_WHEN,
    CxlContext.LOG_CONDITION,
    CxlContext.SEARCH,
)


class RowType(Record):
    """The columns of one input. The checker only looks names up, so the mappings can be lazy views."""

    types: Mapping[str, Type] = MappingProxyType({})
    # False where something upstream is broken: a name that is not in `types` is then not reported.
    complete: bool = True
    # The string columns that come unchanged from a CSV file, where a blank is `""` and never null.
    csv_strings: Container[str] = ()
    # Whether rows may carry undeclared columns, which `a.b` and `distinct by` can reach.
    widened: bool = False


class Scope(Record):
    role: CxlContext = CxlContext.TRANSFORM
    row: RowType = RowType()
    # A combine's inputs by qualifier, in place of `row`.
    inputs: Mapping[str, RowType] = MappingProxyType({})
    # `group_by` or `partition_by`, where the role aggregates.
    group_keys: tuple[str, ...] = ()
    # The declared variables, by `Variable.key`: `vars.limit`, `config.rate`, `pipeline.total`, `source.x`,
    # `record.x`. Any `$doc.section.field` passes here; the analysis checks those.
    variables: Mapping[str, Type] = MappingProxyType({})
    # False where a declaration is broken or not visible: an undeclared variable is then not reported.
    variables_complete: bool = True
    # In a composition's body, the caller's variables that `scoped_vars` does not let in.
    hidden_variables: Container[str] = ()
    # Whether the transform has an `analytic_window`.
    window: bool = False
    # The column that a reshape value is written to.
    target: str | None = None
    # The offsets, past the first `#`, of the spaces that were line breaks until YAML folded them.
    folds: tuple[int, ...] = ()
    # Loads a module by its dotted name, as `Modules.load` does. If None, modules are not checked.
    # It gives None for a module that only a tried fix names.
    load_module: "Callable[[str], Module | None] | None" = None
    # For a log condition, the text of its transform, whose `use` lines it shares.
    imports_from: str = ""
    # For a combine, its other text: the `where` of its `cxl`, and the other way round.
    beside: str = ""

    def owners(self, column: str) -> list[str | None]:
        """The qualifiers of the inputs that have `column`. None stands for the one input of other nodes."""
        if self.inputs:
            return [qualifier for qualifier, row in self.inputs.items() if column in row.types]
        return [None] if column in self.row.types else []

    def row_of(self, qualifier: str | None) -> RowType:
        return self.row if qualifier is None else self.inputs[qualifier]

    @property
    def rows(self) -> list[RowType]:
        return list(self.inputs.values()) or [self.row]

    def variable_type(self, key: str) -> Type | None:
        return BUILTIN_VARIABLES[key].type if key in BUILTIN_VARIABLES else self.variables.get(key)


class BuiltinVariable(NamedTuple):
    type: Type
    doc: str


NAMESPACES = {
    "vars": "Settings from `pipeline.vars`. They are fixed for the whole run.",
    "pipeline": "Facts about the run, and variables that a transform `declares` for the whole pipeline.",
    "source": "Where the row came from, and variables that a transform `declares` for each source file.",
    "record": "Variables that a transform `declares` for each row. They travel with it, but are not written.",
    "config": "The parameters of a composition, from `_compose.config_schema`.",
    "doc": "The fields of the source document's envelope: `$doc.section.field`.",
    "window": "Functions over the row's partition, in a transform with an `analytic_window`.",
}
WRITABLE_NAMESPACES = ("pipeline", "source", "record")

_STAYS_ZERO = "Clinker does not update it while rows flow, so it reads as 0."
BUILTIN_VARIABLES = {
    "pipeline.name": BuiltinVariable(STRING, "The pipeline's name."),
    "pipeline.start_time": BuiltinVariable(DATE_TIME, "When the run began."),
    "pipeline.execution_id": BuiltinVariable(STRING, "An identifier that is new for every run."),
    "pipeline.batch_id": BuiltinVariable(STRING, "The batch that the run belongs to."),
    "pipeline.total_count": BuiltinVariable(INT, f"The count of rows read. {_STAYS_ZERO}"),
    "pipeline.ok_count": BuiltinVariable(INT, f"The count of rows that succeeded. {_STAYS_ZERO}"),
    "pipeline.dlq_count": BuiltinVariable(INT, f"The count of dead letters. {_STAYS_ZERO}"),
    "pipeline.filtered_count": BuiltinVariable(INT, f"The count of rows filtered out. {_STAYS_ZERO}"),
    "pipeline.distinct_count": BuiltinVariable(INT, f"The count of duplicates dropped. {_STAYS_ZERO}"),
    "source.name": BuiltinVariable(STRING, "The name of the source node that read the row."),
    "source.file": BuiltinVariable(STRING, "The file that the row came from."),
    "source.path": BuiltinVariable(STRING, "The path of the file that the row came from."),
    "source.row": BuiltinVariable(INT, "The row's number in its source, counting data rows from 1."),
    "source.count": BuiltinVariable(INT, "The source's total of rows. It is null while rows flow."),
    "source.batch": BuiltinVariable(STRING, "The batch that the source belongs to."),
    "source.ingestion_timestamp": BuiltinVariable(DATE_TIME, "When the source began to be read."),
}
