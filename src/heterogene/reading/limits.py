"""The largest input that is read. Each limit is checked before the memory is taken."""

import psutil

from heterogene.errors import InputError

MAX_VALUES = 2_000_000_000
MAX_IDS = 5_000_000
MAX_COLUMNS = 1_000_000
MAX_BYTES = 8 << 30
MAX_WORKBOOK_CELLS = 50_000_000
# Tables of single cells, the sparsest in use, shrink about 100 times. Small files may do better.
MAX_EXPANSION = 250
FREE_EXPANSION_BYTES = 32 << 20


def _gigabytes(size: float) -> str:
    return f"{size / (1 << 30):,.1f} GB"


def _check_memory(needed: float) -> None:
    memory = psutil.virtual_memory().total
    if needed > memory:
        raise InputError(
            f"Too large: it needs about {_gigabytes(needed)} of memory, and this machine has "
            f"{_gigabytes(memory)}."
        )


def check_shape(rows: int, columns: int, bytes_per_value: int = 8) -> None:
    """Refuse a matrix past the limits, or one that memory cannot hold with its prepared copy."""
    if rows * columns > MAX_VALUES or max(rows, columns) > MAX_IDS:
        raise InputError(
            f"Too large: {rows:,} by {columns:,}. The limits are {MAX_VALUES:,} values, and "
            f"{MAX_IDS:,} samples or genes."
        )
    _check_memory(2 * rows * columns * bytes_per_value)


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_WORKBOOK_CELLS:
        raise InputError(f"Too large: a clinical table has at most {MAX_WORKBOOK_CELLS:,} cells.")


def check_size(expanded: float, stored: int) -> None:
    """Refuse `stored` bytes that hold, or claim to hold, `expanded` bytes."""
    if expanded > MAX_BYTES:
        raise InputError(
            f"Too large: about {_gigabytes(expanded)}. The limit is {_gigabytes(MAX_BYTES)}."
        )
    if expanded > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * stored):
        raise InputError(
            f"Too large: it expands more than {MAX_EXPANSION} times, which is the limit for a "
            "compressed file. If it is real data, decompress it first."
        )
    _check_memory(2 * expanded)
