"""Language server, linter and live preview for Clinker pipelines."""

__version__ = "0.1.0"
