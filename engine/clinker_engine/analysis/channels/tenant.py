"""What an analysis remembers of the layers that were applied to its pipeline."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from clinker_engine.config.document import Document
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.config.tree import Place, YamlNode
from clinker_engine.record import Record


class LayerChoice(NamedTuple):
    """The layers that are asked for, as by Clinker's flags."""

    channel: str | None
    groups: tuple[str, ...] = ()
    auto_groups: bool = True


class Setting(NamedTuple):
    """A value that a layer gives."""

    value: YamlNode
    layer: Document
    # The key that it is written under.
    at: Place
    fixed: bool


class NodeChange(NamedTuple):
    """An op that made or changed a node, or a patch of a source, for which `op` is `sources`."""

    op: str
    layer: Document
    at: Place


class Tenant(Record):
    channel: str | None
    # The groups in order of precedence, then the manifest and the overlay.
    layers: tuple[Document, ...] = ()
    # Every value that layers give, lowest first; the last wins. Without an entry the pipeline's own stands.
    # A key is `config.CALL.PARAMETER`, `resources.CALL.SLOT`, `vars.NAME`, `pipeline.NAME`, `record.NAME`
    # or `source.SOURCE.NAME`.
    settings: Mapping[str, tuple[Setting, ...]] = MappingProxyType({})
    # By the name of a node, in order. A node that was removed has its entry too.
    changes: Mapping[str, tuple[NodeChange, ...]] = MappingProxyType({})
    # The pipeline's own sinks whose file nothing writes any more.
    removed_sinks: tuple[SinkNode, ...] = ()
    # False where the channel and the groups exist, but are meant for other pipelines.
    is_served: bool = True
    # The groups that were asked for by name.
    named_groups: tuple[str, ...] = ()

    def value(self, key: str) -> YamlNode | None:
        return self.settings[key][-1].value if key in self.settings else None

    def sets_variable(self, key: str) -> bool:
        """Whether a layer gives a variable such as `vars.limit` or `source.batch_no` a value."""
        scope, _, name = key.partition(".")
        return any(one.startswith(f"{scope}.") and one.endswith(f".{name}") for one in self.settings)
