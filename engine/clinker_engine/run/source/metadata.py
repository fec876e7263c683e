"""What a source's rows carry from the start, beyond their origin."""

from collections.abc import Mapping

from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.run.context import Context
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, retagged
from clinker_engine.run.slices.links import CORRELATION_KEY
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.values import INT_MAX, INT_MIN


class Stamp(Operator[SourceNode]):
    """Tags each row with its correlation key, its event time, and the defaults of `$record` variables."""

    @staticmethod
    def is_needed(source: SourceNode, context: Context) -> bool:
        config = source.config
        return bool(config.correlation_key or config.watermark or context.variables.record_defaults)

    def prepare(self) -> dict[Port, RowSchema]:
        config, schema = self.node.model.config, self.inputs[0]
        keys = tuple(str(key) for key in config.correlation_key if key in schema.index)
        self._keys = [schema.index[key] for key in keys]
        self._time = schema.index.get(config.watermark.column) if config.watermark else None
        self._delay = ((config.watermark and config.watermark.delay) or 0) * 1_000_000
        return {None: schema.replace(keys=keys, variables=self.context.variables.record_defaults)}

    def push(self, rows: Batch, input: int) -> Flow:
        if self._keys or self._time is not None:
            rows = [
                retagged(row, keys=tuple(map(row.__getitem__, self._keys)), event_time=self._event_time(row))
                for row in rows
            ]
        return ((None, rows),)

    def copied_from(self, column: str) -> Mapping[int, str]:
        keys = self.schemas[None].keys
        return super().copied_from(keys[0] if column == CORRELATION_KEY and keys else column)

    def _event_time(self, row: Row) -> int | None:
        value = None if self._time is None else row[self._time]
        moment = value.midnight() if type(value) is Date else value
        if type(moment) is DateTime and INT_MIN <= moment.epoch_nanos <= INT_MAX:
            return max(moment.epoch_nanos - self._delay, INT_MIN)
        return None
