"""What a user is told when clinker-lsp itself has a bug."""

from pathlib import Path

from clinker_lsp import __version__

# As `EX_SOFTWARE` of sysexits.h, and unlike every status that a pipeline can cause.
CRASHED = 70


def crash_report(error: Exception) -> str:
    """Names the error and its place in our code. Its own text is left out, since it may quote a secret."""
    from traceback import extract_tb

    frames = [frame for frame in extract_tb(error.__traceback__) if "clinker_" in frame.filename][-3:]
    places = " < ".join(f"{'/'.join(Path(one.filename).parts[-2:])}:{one.lineno}" for one in reversed(frames))
    return (
        f"clinker-lsp {__version__} crashed ({type(error).__name__} in {places}). This is a bug of ours: "
        "please report it in the project's issue tracker, with this line and the file that causes it"
    )
