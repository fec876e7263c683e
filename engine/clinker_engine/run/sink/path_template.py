"""The values that the tokens of a sink's `path` have in this run."""

from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.formats.paths import rendered, stem_of
from clinker_engine.run.context import Context
from clinker_engine.values.date_patterns import format_moment


def path_for(sink: Node[SinkNode], context: Context, source_file: str | None = None) -> str:
    """`source_file` is the file whose rows are written, if the sink writes a file for each."""
    config = sink.model.config

    def value_of(token: str, argument: str | None) -> str:
        match token:
            case "source_file" | "source_path" if source_file is None:
                return token.replace("_", "-") if config.split else "<merged>"
            case "source_file":
                return stem_of(source_file or "")
            case "source_path":
                return source_file or ""
            case "source_name":
                sources = context.analysis.stream_into(sink).sources
                named = (node.model.config for node in sources if argument in (None, node.name))
                return next((stem_of(source.path or "") for source in named), "")
            case "pipeline_hash":
                return _pipeline_hash(context)[: 64 if argument == "full" else int(argument or 8)]
            case "timestamp":
                return format_moment(context.variables.started, "%Y-%m-%dT%H-%M-%SZ") or ""
            case "execution_id" | "batch_id":
                return str(getattr(context.variables, token))
            case "channel":
                return context.analysis.channel
        # `{n}` is empty even where a suffix is added.
        return ""

    return rendered(config.path, value_of)


def _pipeline_hash(context: Context) -> str:
    from clinker_engine.formats.blake3 import hex_digest

    return hex_digest(context.analysis.source.text.encode())
