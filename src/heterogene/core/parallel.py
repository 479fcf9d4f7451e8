"""Independent tasks, with the same results on one core, several cores or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils import check_random_state
from threadpoolctl import ThreadpoolController

from heterogene.core.arrays import Seed
from heterogene.core.progress import track

Outcome = TypeVar("Outcome")


def spawn_seeds(random_state: Seed, count: int) -> list[int]:
    """One seed for each task, drawn up front so that the schedule cannot change a result."""
    seeds = check_random_state(random_state).randint(np.iinfo(np.int32).max, size=count)
    return [int(seed) for seed in seeds]


@cache
def _thread_pools() -> ThreadpoolController:
    # Finding the loaded libraries takes milliseconds, which is longer than many tasks.
    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """One BLAS thread: faster on small matrices, and sums keep one order."""
    with _thread_pools().limit(limits=1):
        yield


def _run_one(task: Callable[..., Outcome], item: Any, *shared: Any) -> Outcome:
    with single_threaded():
        return task(item, *shared)


def run_tasks(
    task: Callable[..., Outcome],
    items: Sequence[Any],
    *shared: Any,
    n_jobs: int | None = None,
    label: str | None = None,
) -> list[Outcome]:
    """`[task(item, *shared) for item in items]`, through joblib.

    Pass large arrays in `shared`, not in a closure, so that each travels to a worker once.
    `label` names the step in the progress display.
    """
    with single_threaded():
        pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
        outcomes = pool(delayed(_run_one)(task, item, *shared) for item in items)
        return list(track(outcomes, label, len(items)) if label else outcomes)
