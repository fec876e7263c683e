"""What is shown of a comparison with a commit."""

from clinker_engine.run.diff.compare import Failure


def failure_text(failure: Failure, against: str) -> str:
    error = failure.error
    side = f"the version at {against}" if failure.is_old else "this version"
    place = f" (line {failure.line})" if failure.line else ""
    row = f" ({error.file.name}, line {error.line})" if error.file and error.line else ""
    return f"{side} cannot run{place}: {error.message}{row}"
