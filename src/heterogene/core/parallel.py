"""Independent tasks, with the same results on one core, several cores or a cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from sklearn.utils import check_random_state
from threadpoolctl import ThreadpoolController

from heterogene.core.arrays import Seed
from heterogene.core.progress import track
from heterogene.core.scheduler import Scheduler, connect
from heterogene.errors import InputError

Outcome = TypeVar("Outcome")

_scheduler: ContextVar[Scheduler | None] = ContextVar("scheduler", default=None)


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


@contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Send the tasks of everything in the block to the Dask scheduler at `address`, if any."""
    if address is None:
        yield
        return
    with connect(address) as scheduler:
        token = _scheduler.set(scheduler)
        try:
            yield
        finally:
            _scheduler.reset(token)


def _run_one(task: Callable[..., Outcome], item: Any, *shared: Any) -> Outcome:
    with single_threaded():
        return task(item, *shared)


def _run_on_worker(task: Callable[..., Outcome], item: Any, *shared: Any) -> Outcome:
    # Never lifted: the limit is the whole process's, and the worker's other threads rely on it.
    _thread_pools().limit(limits=1)
    return task(item, *shared)


def run_tasks(
    task: Callable[..., Outcome],
    items: Sequence[Any],
    *shared: Any,
    n_jobs: int | None = None,
    label: str | None = None,
) -> list[Outcome]:
    """`[task(item, *shared) for item in items]`, through joblib or, in `on_scheduler`, Dask.

    Pass large arrays in `shared`, not in a closure, so that each travels to a worker once.
    `label` names the step in the progress display.
    """
    with single_threaded():
        if scheduler := _scheduler.get():
            outcomes = scheduler.run(partial(_run_on_worker, task), items, shared)
        else:
            # Threads stand in for a backend, such as `multiprocessing`, that shows no progress.
            backend, _ = get_active_backend(prefer="threads")
            require = None if backend.supports_return_generator else "sharedmem"
            pool = Parallel(n_jobs, prefer="threads", require=require, return_as="generator")
            outcomes = pool(delayed(_run_one)(task, item, *shared) for item in items)
        return list(track(outcomes, label, len(items)) if label else outcomes)


def _attempt(task: Callable[..., Outcome], item: Any, *shared: Any) -> Outcome | Exception:
    try:
        return task(item, *shared)
    except (np.linalg.LinAlgError, ArithmeticError, InputError) as error:
        return error


def run_attempts(
    task: Callable[..., Outcome], items: Sequence[Any], *shared: Any, n_jobs: int | None, label: str
) -> list[Outcome]:
    """`run_tasks` for restarts and resamples: those that fail are counted and left out.

    One can fail where the whole does not, as when it draws only copies of one sample.
    """
    outcomes = run_tasks(partial(_attempt, task), items, *shared, n_jobs=n_jobs, label=label)
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    if 2 * len(errors) > len(outcomes):
        raise errors[0]
    if errors:
        message = f"{label}: {len(errors)} of {len(outcomes)} runs failed and were left out"
        warnings.warn(f"{message} ({errors[0]}).", stacklevel=2)
    return [outcome for outcome in outcomes if not isinstance(outcome, Exception)]
