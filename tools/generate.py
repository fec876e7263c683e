"""Write every generated file. `tests/test_generated.py` fails while one is stale."""

from pathlib import Path

from tools import builtins_reference, client_file_kinds, diagnostics_reference, json_schemas, parser_tables

ROOT = Path(__file__).parents[1]


def generated() -> dict[Path, str]:
    return {
        parser_tables.SAVED: parser_tables.render(),
        ROOT / "docs/builtins.md": builtins_reference.render(),
        ROOT / "docs/diagnostics.md": diagnostics_reference.render(),
        **{ROOT / name: text for name, text in json_schemas.render().items()},
        **{ROOT / name: text for name, text in client_file_kinds.render().items()},
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
