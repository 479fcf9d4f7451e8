"""Tasks on a Dask cluster."""

import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar

import joblib

from heterogene.errors import InputError, import_extra

Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 3
# Long enough for a batch queue to start a worker, or to replace the last one.
WORKER_SECONDS = 120
# Successive steps share a matrix; older arguments are let go, so that memory stays bounded.
KEPT_ARGUMENTS = 16

logger = logging.getLogger(__name__)


class _Sealed:
    """Hides a value from Dask, which would search it for tasks and keys."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _call(task: Callable[..., Outcome], *arguments: _Sealed) -> Outcome:
    return task(*(argument.value for argument in arguments))


def _identity(value: _Sealed) -> _Sealed:
    return value


class Scheduler:
    """A connection to a Dask scheduler, which remembers the arguments that it has sent."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: OrderedDict[str, Any] = OrderedDict()

    def run(
        self, task: Callable[..., Outcome], items: Sequence[Any], shared: Sequence[Any]
    ) -> Iterator[Outcome]:
        """`task(item, *shared)` for each item, in order."""
        sent = [self._send(argument) for argument in shared]
        futures = [
            self._client.submit(_call, task, _Sealed(item), *sent, pure=False) for item in items
        ]
        return map(self._result, futures)

    def _send(self, argument: Any) -> Any:
        # As a task, not scattered: the scheduler can make it again when the workers
        # that hold it die. Each worker fetches it once.
        key = f"shared-{joblib.hash(argument, 'sha1')}"
        if key not in self._sent:
            self._sent[key] = self._client.submit(_identity, _Sealed(argument), key=key)
        self._sent.move_to_end(key)
        if len(self._sent) > KEPT_ARGUMENTS:
            self._sent.popitem(last=False)
        return self._sent[key]

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            while not future.done():
                try:
                    future.exception(timeout=1)
                except TimeoutError:
                    self.wait_for_a_worker()
            return future.result()
        except KilledWorker as error:
            raise InputError(
                "Dask workers keep dying on one task. Give each worker more memory."
            ) from error
        except (CancelledError, ConnectionError) as error:
            raise InputError("The connection to the Dask scheduler was lost.") from error

    def wait_for_a_worker(self) -> None:
        if self._client.nthreads():
            return
        logger.warning("Waiting up to %d s for a Dask worker.", WORKER_SECONDS)
        deadline = time.monotonic() + WORKER_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise InputError(
                    "The Dask scheduler has no workers. Start one with `dask worker ADDRESS`."
                )
            time.sleep(0.1)


@contextmanager
def connect(address: str) -> Iterator[Scheduler]:
    """The scheduler at `address`, once it has a worker."""
    distributed = import_extra("distributed", extra="dask", purpose="A scheduler")
    import dask

    # The matrix is part of a task on purpose: see `Scheduler._send`.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from error
        with client:
            scheduler = Scheduler(client)
            scheduler.wait_for_a_worker()
            _check_versions(client)
            yield scheduler


def _check_versions(client: Any) -> None:
    """Another release on a worker could change the answer without a sign."""
    ours = version("heterogene")
    try:
        theirs = {client.run_on_scheduler(version, "heterogene")}
        theirs.update(client.run(version, "heterogene").values())
    except PackageNotFoundError:
        theirs = set()
    if theirs != {ours}:
        raise InputError(f"The Dask scheduler and every worker need heterogene {ours} installed.")
