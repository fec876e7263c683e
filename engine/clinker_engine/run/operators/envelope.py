"""An envelope without sections: it only says where documents end."""

from clinker_engine.config.model.nodes import EnvelopeNode
from clinker_engine.run.errors import Unsupported
from clinker_engine.run.operators.base import Operator
from clinker_engine.run.rows import Port, RowSchema


class Envelope(Operator[EnvelopeNode]):
    def prepare(self) -> dict[Port, RowSchema]:
        model, body = self.node.model, self.inputs[0]
        for section, key in ((model, "header"), (model.config, "header"), (model.config, "footer")):
            if getattr(section, key):
                message = f"an envelope's `{key}` is not run here; only Clinker can show these rows"
                raise Unsupported(message, section.key_at(key))
        if model.config.strategy == "concat":
            body = body.replace(documents=(), outside_documents=False)
        return {None: body}
