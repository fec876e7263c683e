"""What the client can do, and the settings that it sends."""

from pathlib import Path
from typing import Any

from lsprotocol import types

from clinker_engine.record import Record
from clinker_engine.workspace.paths import absolute

_SWITCHES = {
    "previewPanel": "has_preview_panel",
    "usersLens": "has_users_lens",
    "exactPreview": "wants_exact_preview",
    "backgroundIndex": "indexes_in_background",
}


class Client(Record):
    capabilities: types.ClientCapabilities = types.ClientCapabilities()
    encoding: str = types.PositionEncodingKind.Utf16
    name: str | None = None
    allow_read: tuple[Path, ...] = ()
    hidden_hints: frozenset[str] = frozenset()
    has_preview_panel: bool = False
    has_users_lens: bool = False
    wants_exact_preview: bool = True
    indexes_in_background: bool = True

    def declares(self, path: str) -> Any:
        """A capability by its dotted name, as in `workspace.inlay_hint.refresh_support`; None if absent."""
        found: Any = self.capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found

    def with_settings(self, settings: Any) -> "Client":
        """A setting that is absent or malformed stays as it was."""
        client = self
        if not isinstance(settings, dict):
            return client
        if isinstance(folders := settings.get("allowRead"), list):
            named = [Path(folder).expanduser() for folder in folders if folder and isinstance(folder, str)]
            client = client.replace(allow_read=tuple(map(absolute, named)))
        if isinstance(hints := settings.get("hints"), dict):
            client = client.replace(hidden_hints=frozenset(kind for kind in hints if hints[kind] is False))
        given = {field: settings.get(name) for name, field in _SWITCHES.items()}
        return client.replace(**{field: value for field, value in given.items() if isinstance(value, bool)})
