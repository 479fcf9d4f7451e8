"""The saved format, which docs/results.md describes. Every later release must read it."""

from heterogene.store.archive import FORMAT_VERSION
from heterogene.store.loading import load_model, load_result, result_files

__all__ = ["FORMAT_VERSION", "load_model", "load_result", "result_files"]
