"""Tasks on a Dask cluster."""

import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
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
_LOST = "The connection to the Dask scheduler was lost."

logger = logging.getLogger(__name__)


class _Sealed:
    """Hides a value from Dask, which would search it for tasks and keys."""

    def __init__(self, value: Any) -> None:
        self.value = value


@cache
def _release() -> str:
    return version("heterogene")


def _require(release: str, found: object) -> None:
    """Another release on a worker could change the answer without a sign."""
    if found != release:
        raise InputError(
            f"The Dask scheduler and every worker need heterogene {release} installed."
        )


def _call(release: str, task: Callable[..., Outcome], *arguments: _Sealed) -> Outcome:
    # With each task, since a worker can join at any time.
    _require(release, _release())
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
        with self.explaining_failures():
            sent = [self._send(argument) for argument in shared]
            futures = [
                self._client.submit(_call, _release(), task, _Sealed(item), *sent, pure=False)
                for item in items
            ]
            yield from map(self._result, futures)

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
        while not future.done():
            try:
                future.exception(timeout=1)
            except TimeoutError:
                self.wait_for_a_worker()
        return future.result()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Dask has many errors for one cause, so the cluster is asked what is wrong with it."""
        from distributed import KilledWorker

        try:
            yield
        except InputError:
            raise
        except Exception as error:
            self.check_releases()
            if isinstance(error, KilledWorker):
                raise InputError(
                    "Dask workers keep dying on one task. Give each worker more memory."
                ) from error
            if isinstance(error, CancelledError | ConnectionError):
                raise InputError(_LOST) from error
            raise

    def check_releases(self) -> None:
        try:
            answers = self._client.run(version, "heterogene", on_error="return").values()
            releases = [*answers, self._client.run_on_scheduler(version, "heterogene")]
        except PackageNotFoundError as error:
            releases = [error]
        except Exception as error:
            raise InputError(_LOST) from error
        for release in releases:
            # Any other error is that of a worker that has just left.
            if isinstance(release, str | PackageNotFoundError):
                _require(_release(), release)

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

    with (
        # The matrix is part of a task on purpose: see `Scheduler._send`.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}),
        # The client logs tracebacks for failures that are explained here.
        distributed.utils.silence_logging_cmgr(logging.CRITICAL),
    ):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from error
        with client:
            scheduler = Scheduler(client)
            with scheduler.explaining_failures():
                scheduler.wait_for_a_worker()
            scheduler.check_releases()
            yield scheduler
