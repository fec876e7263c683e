"""How Clinker is started: in which folder, and with which flags."""

from pathlib import Path
from typing import NamedTuple


class Invocation(NamedTuple):
    """Folders are absolute. None stands for what nobody has said."""

    # The folder that Clinker starts in. Where it is known, paths resolve exactly as they do in Clinker.
    run_from: Path | None = None
    # The rest are Clinker's own flags.
    base_dir: Path | None = None
    # As written: it is relative to Clinker's workspace.
    rules_path: str | None = None
    channel: str | None = None
    groups: tuple[str, ...] = ()
    auto_groups: bool = True

    @property
    def fixes_workspace(self) -> bool:
        """Whether Clinker's workspace is known, and not just guessed from the nearest `clinker.toml`."""
        return bool(self.run_from or self.base_dir)


UNSPECIFIED = Invocation()
