"""What a diagnostic code means."""

from clinker_engine.diagnostics.code import Code


def explanation(code: Code) -> str:
    """A code's documentation in Markdown, for the terminal, editors and the reference page."""
    facts = f"{code.severity.value.capitalize()}."
    if code.rejected:
        facts += " Clinker rejects this."
    if code.clinker_codes:
        facts += f" Clinker's codes: {', '.join(code.clinker_codes)}."
    parts = [code.explanation.strip(), facts]
    if example := code.example:
        bad, good = example.folder(good=False), example.folder(good=True)
        same = example.shown(good=False) == example.shown(good=True)
        differing = [name for name in example.files if bad[name] != good[name]]
        parts += [f"With `{name}`:\n\n```\n{bad[name]}```" for name in example.files if name not in differing]
        for label, is_good, files in (("Wrong:", False, bad), ("Right:", True, good)):
            parts.append(label)
            if not same:
                parts.append(f"```{example.language}\n{example.shown(good=is_good)}```")
            parts += [f"`{name}`:\n\n```\n{files[name]}```" for name in differing]
    return "\n\n".join(parts)
