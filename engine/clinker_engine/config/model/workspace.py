"""`clinker.toml`: the catalog, and the settings that all pipelines of a workspace share."""

from typing import Literal, NamedTuple

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import NO_KEYS, FilePath, FolderPath, NameKind, Section, Text, Typing
from clinker_engine.config.model.common import Bytes

CatalogId = Annotated[Text, NameKind.NEW_ID]
_KB, _MB, _GB = 10**3, 10**6, 10**9


class Enforced(NamedTuple):
    """A range that Clinker enforces only once it has read the file."""

    most: int
    least: int = 1


_TIMEOUT = Enforced(60_000)


class ResourceConfig(Section):
    """A file that a call can bind to a composition's slot."""

    kind: Annotated[Literal["file"], "The kind of resource."]
    path: Annotated[FilePath, "The file, relative to the workspace."]
    access: Annotated[Literal["read", "write", "read-write"], "What may be done with the file."] = "read"


class CatalogConfig(Section):
    """The workspace's files, each under an id such as `"sales.orders"`."""

    rules_root: Annotated[FolderPath | None, "The folder of CXL modules, if it is not `rules`."] = None
    rules: Annotated[dict[CatalogId, FilePath], "CXL modules, by the name that `use` gives."] = NO_KEYS
    schemas: Annotated[dict[CatalogId, FilePath], "Schema files, by id."] = NO_KEYS
    compositions: Annotated[
        dict[CatalogId, FilePath], "Compositions, by id. A channel needs all that its pipelines call."
    ] = NO_KEYS
    pipelines: Annotated[dict[CatalogId, FilePath], "Pipelines, by the id that `targets` gives."] = NO_KEYS
    channels: Annotated[
        dict[CatalogId, FolderPath], "The folder of each channel, by the id that `--channel` takes."
    ] = NO_KEYS
    resources: Annotated[dict[CatalogId, ResourceConfig], "Files for compositions to read, by id."] = NO_KEYS


class ChannelLayout(Section):
    """Where `clinker channels` and `clinker refactor` look for channels. A run goes by the catalog."""

    root: Annotated[FolderPath | None, "The folder of channels, if it is not `channel`."] = None
    shard: Annotated[Literal["none", "first-char", "hash"], "How channels are spread over subfolders."] = (
        "none"
    )


class GroupLayout(Section):
    """Where groups are."""

    root: Annotated[FolderPath | None, "The folder of `*.group.yaml` files, if it is not `group`."] = None


class Spill(Section):
    """Where rows go that do not fit in memory."""

    dir: Annotated[FolderPath | None, "An existing folder, relative to where Clinker is started."] = None
    disk_cap_bytes: Annotated[Bytes | None, "The most that may be spilled."] = None
    compress: Annotated[Literal["auto", "off", "on"], "Whether spilled rows are compressed."] = "auto"


class Staging(Section):
    """Copies of source files on a local disk, made before they are read."""

    enabled: Annotated[bool, "Whether files are copied."] = False
    dir: Annotated[FolderPath | None, "An existing folder, on another volume than the sources."] = None
    disk_cap_bytes: Annotated[Bytes | None, "The most that may be copied."] = None
    verify: Annotated[Literal["blake3", "none"], "How a copy is compared with its original."] = "blake3"
    on_existing: Annotated[Literal["overwrite", "reuse", "error"], "What becomes of an older copy."] = (
        "overwrite"
    )
    cleanup: Annotated[Literal["on_success", "always", "never"], "When copies are deleted."] = "on_success"
    patterns: Annotated[tuple[Text, ...], "Globs for the paths or names of the files to copy."] = ()


class Publication(Section):
    """How a run's outputs reach their place, and what is kept of a run that failed."""

    mode: Annotated[
        Literal["direct", "local_then_publish"], "Whether outputs are first written to `local_spool_dir`."
    ] = "direct"
    destination_profile: Annotated[
        Literal["local", "nfs_v4_1", "smb_3_1_1"], "The kind of file system that holds the outputs."
    ] = "local"
    local_spool_dir: Annotated[FolderPath | None, "An existing folder on a local disk."] = None
    failed_retention_seconds: Annotated[
        int, "How long a failed run's files are kept.", Enforced(604_800, 0)
    ] = 86_400
    creation_grace_seconds: Annotated[int, "How long cleaning spares a new run's files.", Enforced(3_600)] = (
        300
    )
    max_attempt_bytes: Annotated[Bytes, "The most that one run may write.", Enforced(16 * _GB)] = 4 * _GB
    retained_byte_limit: Annotated[Bytes, "The most that is kept of earlier runs.", Enforced(64 * _GB)] = (
        8 * _GB
    )
    retained_attempt_limit: Annotated[int, "The most earlier runs that are kept.", Enforced(128)] = 8
    min_free_bytes: Annotated[Bytes, "The space that must stay free.", Enforced(64 * _GB)] = 2 * _GB
    sweep_entry_limit: Annotated[int, "The most entries that one cleaning looks at.", Enforced(10_000)] = (
        1_000
    )
    sweep_byte_limit: Annotated[Bytes, "The most bytes that one cleaning looks at.", Enforced(64 * _GB)] = (
        8 * _GB
    )
    sweep_time_limit_ms: Annotated[int, "The longest that one cleaning takes.", Enforced(30_000)] = 2_000


class Storage(Section):
    """How Clinker uses the disk."""

    spill: Annotated[Spill, "Where rows go that do not fit in memory."] = Spill()
    staging: Annotated[Staging, "Local copies of source files."] = Staging()
    publication: Annotated[Publication, "How outputs reach their place."] = Publication()


class OtlpAuth(Section):
    """How Clinker identifies itself to the collector."""

    mode: Annotated[Literal["none", "reference"], "Whether a credential is sent."]
    reference: Annotated[Text | None, "The name of the credential, for the mode `reference`."] = None


class Otlp(Section):
    """Sending telemetry to an OpenTelemetry collector."""

    endpoint: Annotated[Text, "The collector's HTTPS origin, without a path or a password."]
    auth: Annotated[OtlpAuth, "How Clinker identifies itself."]
    connect_timeout_ms: Annotated[int, "The longest wait for a connection.", _TIMEOUT] = 1_000
    request_timeout_ms: Annotated[int, "The longest wait for one request.", _TIMEOUT] = 5_000
    retry_max_attempts: Annotated[int, "How often a request is tried.", Enforced(10)] = 3
    retry_total_timeout_ms: Annotated[int, "The longest wait for all tries.", _TIMEOUT] = 10_000
    max_response_bytes: Annotated[Bytes, "The largest answer that is read.", Enforced(_MB)] = 64 * _KB


class LineageDataset(Section):
    """What a source or a sink is called in lineage events."""

    node: Annotated[Text, "The name of the source or sink."]
    canonical_datasource: Annotated[Text | None, "Its whole name, in place of the two keys below."] = None
    catalog_namespace: Annotated[Text | None, "Its namespace in a data catalog."] = None
    catalog_name: Annotated[Text | None, "Its name in that namespace."] = None


class LineageEvents(Section):
    """OpenLineage events."""

    queue_bytes: Annotated[Bytes, "The room for events that wait.", Enforced(64 * _MB)] = _MB
    max_event_bytes: Annotated[Bytes, "The largest event.", Enforced(_MB)] = 64 * _KB
    drop_policy: Annotated[Literal["drop_newest"], "What is lost when that room is full."] = "drop_newest"
    flush_timeout_ms: Annotated[int, "The longest wait for events at the end.", _TIMEOUT] = 5_000
    identity_mode: Annotated[
        Literal["external", "local_diagnostic_paths"], "Whether data is named by `dataset` or by its path."
    ] = "external"
    dataset: Annotated[tuple[LineageDataset, ...], "The name of each source and sink."] = ()


class FieldPolicy(Section):
    """What telemetry may show of one field of one event."""

    event: Annotated[Text, "The event, such as `run.completed`."]
    field: Annotated[Text, "Its field."]
    action: Annotated[Literal["allow", "hash", "replace"], "What is sent for the value."]
    replacement: Annotated[Text | None, "The text to send, for the action `replace`."] = None


class Observability(Section):
    """Telemetry and lineage."""

    arena_bytes: Annotated[Bytes | None, "The memory for telemetry: both lanes.", Enforced(64 * _MB)] = None
    ordinary_lane_bytes: Annotated[Bytes | None, "The part for ordinary events.", Enforced(64 * _MB)] = None
    high_severity_lane_bytes: Annotated[Bytes | None, "The part for serious ones.", Enforced(64 * _MB)] = None
    max_batch_bytes: Annotated[Bytes, "The most that is sent at once.", Enforced(_MB)] = 256 * _KB
    max_attributes_per_event: Annotated[int, "The most attributes of an event.", Enforced(256)] = 32
    max_attribute_bytes: Annotated[Bytes, "The largest attribute.", Enforced(64 * _KB)] = 4 * _KB
    drop_policy: Annotated[Literal["drop_newest"], "What is lost when a lane is full."] = "drop_newest"
    sample_every: Annotated[int, "Keep one event in so many.", Enforced(10**6)] = 1
    rate_limit_per_second: Annotated[int, "The most events in a second.", Enforced(10**6)] = 1_000
    rate_limit_burst: Annotated[int, "The most events in a burst.", Enforced(10**6)] = 1_000
    flush_timeout_ms: Annotated[int, "The longest wait for telemetry at the end.", _TIMEOUT] = 15_000
    otlp: Annotated[Otlp | None, "The collector to send to."] = None
    lineage: Annotated[LineageEvents | None, "OpenLineage events."] = None
    field_policy: Annotated[tuple[FieldPolicy, ...], "What may be shown of each field."] = ()


class WorkspaceConfig(Section):
    """Clinker's `clinker.toml`. Its folder is the workspace."""

    open = True
    typing = Typing.BY_SCALAR

    catalog: Annotated[CatalogConfig, "The workspace's files, each under an id."] = CatalogConfig()
    channel: Annotated[ChannelLayout, "Where Clinker's own commands look for channels."] = ChannelLayout()
    group: Annotated[GroupLayout, "Where groups are."] = GroupLayout()
    storage: Annotated[Storage, "Spilling, staging, and how outputs reach their place."] = Storage()
    observability: Annotated[Observability | None, "Telemetry and lineage."] = None
