"""How many genes the samples can support, and what memory and floating point can hold."""

import math
from pathlib import Path

import numpy as np
import psutil

from heterogene.core.arrays import Floats
from heterogene.errors import InputError

SAMPLES_PER_GENE = 4
SMALLEST_PANEL = 10
# Peak numbers of p × p matrices for each subgroup, and of copies of the data.
MATRICES_PER_SUBGROUP = 30
DATA_COPIES = 10
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
# Beyond this factor from 1, a squared unit does not fit in a floating-point number.
EXTREME_SCALE = 1e140


def supported_panel_size(n_samples: int) -> int:
    """The largest panel whose networks a cohort of this size can be expected to resolve.

    A larger one is fitted all the same, but only its strongest edges are found.
    """
    return max(n_samples // SAMPLES_PER_GENE, SMALLEST_PANEL)


def available_memory() -> int:
    """Bytes that this process can still take: of the machine, its container and its `ulimit -v`."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if CONTAINER_LIMIT.exists() and (limit := CONTAINER_LIMIT.read_text().strip()).isdigit():
        room.append(int(limit) - used.rss)
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        room.append(cap - used.vms)
    return max(int(min(room)), 0)


def check_memory(n_samples: int, n_genes: int, n_subgroups: int) -> None:
    """Refuse a panel that memory cannot hold, and name the size that it can."""
    square, linear = 8 * MATRICES_PER_SUBGROUP * (n_subgroups + 1), 8 * DATA_COPIES * n_samples
    needed, available = square * n_genes**2 + linear * n_genes, available_memory()
    if needed > available:
        fitting = (math.isqrt(linear**2 + 4 * square * available) - linear) // (2 * square)
        raise InputError(
            f"Networks of {n_genes:,} genes need about {needed / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB are free. Use a panel of at most {fitting:,} genes."
        )


def check_scale(X: Floats) -> None:
    ranges = np.ptp(X, axis=0)
    if (ranges > EXTREME_SCALE).any() or (ranges[ranges > 0] < 1 / EXTREME_SCALE).any():
        raise InputError("The values are too large or too small to be squared. Rescale them.")
