"""Applies an overlay's patch to a source, by changing its YAML and decoding that again."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from clinker_engine.analysis.channels.trees import (
    Implied,
    as_string,
    mapping_in,
    sequence_of,
    with_entries,
    with_value,
)
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.decode.decoder import decode
from clinker_engine.config.decode.shapes import Keyed
from clinker_engine.config.model.base import Section, Text
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.patches import ColumnPatch, NestedSectionPatch, RecordTypePatch, SourcePatch
from clinker_engine.config.tree import Place, Scalar, YamlEntry, YamlMap, YamlNode, YamlSeq
from clinker_engine.diagnostics.codes.channels import INVALID_PATCH
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.wording import an

# The entries of a list, by the value of the key that names each.
Items = dict[str, YamlMap]


class Patcher:
    """Changes one source. A change that cannot be made is reported, and left out."""

    def __init__(self, source: SourceNode, schema: YamlNode | None, after: Callable[[Place], None]) -> None:
        """`schema` is the content of the source's schema file. `after` is called with each change made."""
        self._source, self._after = source, after
        self._config = with_value(source.config.yaml, "schema", schema) if schema else source.config.yaml
        self._options: YamlNode | None = None
        self.problems: list[Problem] = []

    def result(self) -> tuple[SourceNode, list[Problem]]:
        """The source as it stands, and the mistakes in the patch's `options`, which only its format shows."""
        source, found, _ = decode(Keyed(SourceNode), with_value(self._source.yaml, "config", self._config))
        options = self._options
        mine = (one for one in found if options and options.place.holds(one.at))
        return source, [one.replace(clinker_code="E235") for one in mine]

    def apply(self, patch: SourcePatch) -> None:
        self.change_columns(patch.schema, patch.key_at("schema"))
        for key in ("split_to_rows", "split_values"):
            for field, change in getattr(patch, key).items():
                self._split(key, field, change)
        self._options = options = patch.yaml.get("options")
        for name, entry in options.entries.items() if isinstance(options, YamlMap) else ():
            self._set_option(name, entry.value, entry.place, entry)
        for key in ("group_section", "set_section"):
            if getattr(patch, key) and self._has_format("x12", patch, key):
                self._nested_section(patch, key)
        if patch.split_fields and self._has_format("hl7", patch, "split_fields"):
            for field, change in patch.split_fields.items():
                self._split_field(field, change)
        if patch.records or patch.discriminator:
            self._records(patch)

    def change_columns(self, changes: Mapping[Text, Any], at: Place) -> None:
        columns = self._config.get("schema")
        if changes and not isinstance(columns, YamlSeq):
            advice = "; change them under `records`" if isinstance(columns, YamlMap) else ""
            self._refuse(at, f"`{self._source.name}` has no plain list of columns{advice}", "E237")
            return
        for name, change in changes.items():
            if isinstance(columns, YamlSeq) and (changed := self._column(columns, name, change)):
                self._set("schema", columns := changed, _whole(name, change))

    def _set(self, key: str, value: YamlNode, at: Place) -> None:
        self._config = with_value(self._config, key, value)
        self._after(at)

    def _refuse(self, at: Place, message: str, clinker_code: str) -> None:
        self.problems.append(Diagnostic(INVALID_PATCH, at, message, clinker_code))

    def _knows(self, name: Text, items: Iterable[str], what: str, clinker_code: str) -> bool:
        if name not in items:
            message = f"`{self._source.name}` has no {what} `{name}`"
            self.problems.append(did_you_mean(INVALID_PATCH, name, message, list(items), clinker_code))
        return name in items

    def _has_format(self, format: str, patch: SourcePatch, key: str) -> bool:
        own = self._source.config.type
        if own != format:
            message = f"`{key}` is only for {an(format)} source, and `{self._source.name}` reads `{own}`"
            self._refuse(patch.key_at(key), message, "E238")
        return own == format

    def _column(self, listed: YamlSeq, name: Text, change: Any) -> YamlSeq | None:
        if not _is_usable(change) or (isinstance(change, ColumnPatch) and column_fault(change)):
            return None
        columns: list[YamlNode] = list(listed.items)
        names = [_name_in(column, "name") for column in columns]
        if isinstance(change, ColumnPatch) and change.add:
            if name in names:
                message = (
                    f"`{self._source.name}` has a column `{name}` already; to change it, leave `add` out"
                )
                self._refuse(name.place, message, "E232")
            elif not change.add.type:
                self._refuse(change.key_at("add"), "a new column needs a `type`", "E236")
            else:
                return sequence_of(
                    [*columns, with_value(change.add.yaml, "name", as_string(name.scalar))], listed
                )
            return None
        if not self._knows(name, names, "column", "E231"):
            return None
        index = names.index(name)
        column = mapping_in(columns[index], listed)
        if not isinstance(change, ColumnPatch):
            del columns[index]
        elif change.rename is None:
            columns[index] = with_entries(column, _given(change))
        elif change.rename != name and change.rename in names:
            message = f"`{self._source.name}` has a column `{change.rename}` already"
            self._refuse(change.rename.place, message, "E233")
            return None
        else:
            if not _name_in(column, "source_name"):
                old, new = name.scalar, change.rename.scalar
                in_file = Implied(old.chunk, old.start, max(old.end, new.end), old.text, "", True)
                column = with_value(column, "source_name", as_string(in_file))
            columns[index] = with_value(column, "name", change.rename.scalar)
        return sequence_of(columns, listed)

    def _split(self, key: str, field: Text, change: Any) -> None:
        items = _items(self._config.get(key), "field")
        if isinstance(change, Section) and not change.broken:
            # Here a null clears the key.
            cleared = {name: None for name in ("delimiter", "position_column") if name in change.yaml.entries}
            items[field] = with_entries(_entry_for(items, field), cleared | _given(change))
        elif change == "remove" and self._knows(field, items, f"`{key}` entry for", "E234"):
            del items[field]
        self._set(key, sequence_of(items.values(), field.scalar), field.place)

    def _option(self, key: str) -> YamlNode | None:
        return mapping_in(self._config.get("options"), self._config).get(key)

    def _set_option(
        self, key: str, value: YamlNode | None, at: Place, entry: YamlEntry | None = None
    ) -> None:
        options = mapping_in(self._config.get("options"), value or self._config)
        changed = (
            with_value(options, key, value) if value and not entry else with_entries(options, {key: entry})
        )
        self._set("options", changed, at)

    def _nested_section(self, patch: SourcePatch, key: str) -> None:
        change, old, at = getattr(patch, key), self._option(key), patch.key_at(key)
        if not isinstance(change, NestedSectionPatch):
            if not isinstance(old, YamlMap):
                self._refuse(patch.at(key), f"`{self._source.name}` has no `{key}` to remove", "E239")
            self._set_option(key, None, at)
        elif not (isinstance(old, YamlMap) or change.name or change.broken):
            self._refuse(at, f"`{self._source.name}` has no `{key}` yet, so this one needs a `name`", "E240")
        elif not change.broken:
            section = mapping_in(old, change.yaml)
            fields, written = mapping_in(section.get("fields"), change.yaml), change.yaml.get("fields")
            for name, kind in change.fields.items():
                if kind != "remove":
                    fields = with_entries(fields, {name: mapping_in(written, fields).entries[name]})
                elif self._knows(name, fields.entries, f"`{key}` field", "E239"):
                    fields = with_entries(fields, {name: None})
            self._set_option(key, with_value(with_entries(section, _given(change)), "fields", fields), at)

    def _split_field(self, field: Text, change: Any) -> None:
        items = _items(self._option("split_fields"), "field")
        # `f8` and `f08` are one field.
        known = next((name for name in items if _position(name) == _position(field)), None)
        if not _position(field):
            self._refuse(field.place, f"`{field}` is not a field's position, such as `f08`", "E240")
        elif change == "remove":
            if known or self._knows(field, items, "split of", "E239"):
                del items[known or field]
        elif not _is_usable(change):
            return
        elif empty := next((key for key in _given(change) if getattr(change, key) == 0), None):
            self._refuse(change.at(empty), f"`{empty}` must be at least 1", "E240")
        elif not (known or change.components):
            self._refuse(field.place, f"`{field}` is not split yet, so this needs `components`", "E240")
        else:
            items[known or field] = with_entries(
                items.get(known or "") or _entry_for({}, field), _given(change)
            )
        self._set_option("split_fields", sequence_of(items.values(), field.scalar), field.place)

    def _records(self, patch: SourcePatch) -> None:
        schema = self._config.get("schema")
        if not (isinstance(schema, YamlMap) and schema.get("records")):
            key = "records" if patch.records else "discriminator"
            message = f"`{self._source.name}` has only one kind of record; change its columns under `schema`"
            self._refuse(patch.key_at(key), message, "E241")
            return
        if patch.discriminator and not patch.discriminator.broken:
            merged = with_entries(
                mapping_in(schema.get("discriminator"), schema), _given(patch.discriminator)
            )
            start, width, field = map(partial(_name_in, merged), ("start", "width", "field"))
            if (field and not (start or width)) or (start and not field):
                self._set(
                    "schema", schema := with_value(schema, "discriminator", merged), patch.at("discriminator")
                )
            else:
                message = (
                    "merged with the pipeline's keys, a discriminator needs either a `start` or a `field`"
                )
                self._refuse(patch.at("discriminator"), message, "E244")
        records = _items(schema.get("records"), "id")
        for name, change in patch.records.items():
            self._record(records, name, change)
        tags = [_name_in(record, "tag") for record in records.values()]
        for name, change in patch.records.items():
            tag = isinstance(change, RecordTypePatch) and (change.add or change).tag
            if tag and tags.count(tag) > 1:
                self._refuse(tag.place, f"another kind of record has the tag `{tag}` too", "E245")
                tags.remove(tag)
                records.pop(name, None)
        if patch.records:
            listed = sequence_of(records.values(), schema.entries["records"].value)
            self._set("schema", with_value(schema, "records", listed), patch.key_at("records"))

    def _record(self, records: Items, name: Text, change: Any) -> None:
        if not _is_usable(change) or (isinstance(change, RecordTypePatch) and record_fault(change)):
            return
        if isinstance(change, RecordTypePatch) and change.add:
            if name in records:
                message = (
                    f"`{self._source.name}` has a record `{name}` already; to change it, leave `add` out"
                )
                self._refuse(name.place, message, "E243")
            records.setdefault(name, with_value(change.add.yaml, "id", as_string(name.scalar)))
        elif not self._knows(name, records, "kind of record", "E242"):
            return
        elif isinstance(change, RecordTypePatch):
            columns = records[name].get("columns")
            records[name] = with_entries(records[name], _given(change))
            if isinstance(columns, YamlSeq):
                for column, one in change.columns.items():
                    columns = self._column(columns, column, one) or columns
                records[name] = with_value(records[name], "columns", columns)
        else:
            del records[name]


def column_fault(change: ColumnPatch) -> str | None:
    """Why Clinker cannot even read this change."""
    given = _given(change).keys()
    if not given:
        return "this changes nothing; write `remove`, `rename`, `add` or the attributes that differ"
    alone = next((key for key in ("add", "rename") if key in given), None)
    return f"`{alone}` takes no other key beside it" if alone and len(given) > 1 else None


def record_fault(change: RecordTypePatch) -> str | None:
    given = _given(change).keys() - (() if change.columns else ("columns",))
    if not given:
        return "this changes nothing; write `remove`, `add` or the attributes that differ"
    return "`add` takes no other key beside it" if "add" in given and len(given) > 1 else None


def _is_usable(change: object) -> bool:
    return not change.broken if isinstance(change, Section) else change == "remove"


def _whole(name: Text, change: object) -> Place:
    """What to blame for a change: the new name, or else its key, with the rest if that is on one line."""
    if isinstance(change, ColumnPatch) and change.rename:
        return change.rename.place
    last = change.yaml.place if isinstance(change, Section) and change.yaml.flow else name.place
    return name.place.to(last) if last.start >= name.place.start else name.place


def _given(change: Section) -> dict[str, YamlEntry | None]:
    return {key: entry for key, entry in change.yaml.entries.items() if change.has(key)}


def _name_in(item: YamlNode, key: str) -> str:
    name = item.get(key) if isinstance(item, YamlMap) else item
    return name.text if isinstance(name, Scalar) and not name.is_null else ""


def _items(listed: YamlNode | None, key: str) -> Items:
    return {
        _name_in(item, key): item
        if isinstance(item, YamlMap)
        else with_value(mapping_in(None, item), key, item)
        for item in (listed.items if isinstance(listed, YamlSeq) else ())
    }


def _entry_for(items: Items, field: Text) -> YamlMap:
    return items.get(field) or with_value(mapping_in(None, field.scalar), "field", as_string(field.scalar))


def _position(field: str) -> int:
    return int(field[1:]) if re.fullmatch(r"f[0-9]{1,9}", field) else 0
