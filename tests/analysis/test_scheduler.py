"""A real scheduler and real worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

from heterogene import InputError
from heterogene.cli import main
from heterogene.core import scheduler
from heterogene.core.parallel import on_scheduler, run_tasks

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_process(*arguments, path=()):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    # Workers import this file's tasks as pytest names them, from the checkout.
    folders = [*path, Path(__file__).parents[2], os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def started_scheduler(folder):
    file = folder / "scheduler.json"
    with (
        dask_process("scheduler", "--port", 0, "--scheduler-file", file) as process,
        Client(scheduler_file=file, timeout=60, set_as_default=False) as client,
    ):
        yield client, process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a scheduler, and a function that brings it to two workers."""
    folder = tmp_path_factory.mktemp("dask")
    with started_scheduler(folder) as (client, _), ExitStack() as workers:
        address = client.scheduler.address

        def with_two_workers():
            options = ["--nthreads", 1, "--no-nanny", "--local-directory", folder]
            for _ in range(2 - len(client.nthreads())):
                workers.enter_context(dask_process("worker", address, *options))
            client.wait_for_workers(2, timeout=60)
            return address

        yield with_two_workers


class CountedMatrix:
    """Notes each process that it arrives in."""

    def __init__(self, values, log):
        self.values, self.log = values, log

    def __setstate__(self, state):
        vars(self).update(state)
        with self.log.open("a") as file:
            file.write(f"{os.getpid()}\n")


def row_sum(row, matrix):
    time.sleep(0.05)
    return os.getpid(), matrix.values[row].sum()


def dying_once(row, matrix, marker):
    if row == 5 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), 9)
    return matrix[row].sum()


def test_a_matrix_travels_to_each_worker_once(cluster, tmp_path):
    matrix = CountedMatrix(np.random.default_rng(0).normal(size=(40, 5000)), tmp_path / "arrivals")
    with on_scheduler(cluster()):
        outcomes = run_tasks(row_sum, range(40), matrix) + run_tasks(row_sum, range(40), matrix)
    workers, sums = zip(*outcomes, strict=True)
    assert list(sums) == [row.sum() for row in matrix.values] * 2
    assert len(set(workers) - {os.getpid()}) == 2
    arrivals = matrix.log.read_text().split()
    assert [arrivals.count(str(worker)) for worker in set(workers)] == [1, 1]


def test_one_job_two_jobs_and_dask_write_the_same_result(cluster, tmp_path, training):
    training.T.to_csv(tmp_path / "expression.tsv", sep="\t")
    ways = {"one": ["--jobs", "1"], "two": ["--jobs", "2"], "dask": ["--scheduler", cluster()]}
    for name, options in ways.items():
        arguments = [tmp_path / "expression.tsv", "--out", tmp_path / name, "--seed", 7, *options]
        assert main(["run", *map(str, arguments), "--quiet"]) == 0
    for file in json.loads((tmp_path / "one" / "summary.json").read_text())["files"]:
        assert len({(tmp_path / name / file).read_bytes() for name in ways}) == 1, file


def test_a_worker_killed_halfway_changes_nothing(cluster, tmp_path):
    matrix = np.random.default_rng(0).normal(size=(12, 5000))
    with on_scheduler(cluster()):
        sums = run_tasks(dying_once, range(12), matrix, tmp_path / "died")
    assert (tmp_path / "died").exists()
    assert sums == [row.sum() for row in matrix]


def test_a_scheduler_that_dies_halfway_ends_in_a_message(tmp_path):
    with started_scheduler(tmp_path) as (client, process):
        address = client.scheduler.address
        with dask_process("worker", address, "--no-nanny", "--local-directory", tmp_path):
            client.wait_for_workers(1, timeout=60)
            with pytest.raises(InputError, match="was lost"), on_scheduler(address):
                run_tasks(os.kill, [process.pid], 9)


def test_a_scheduler_that_dies_while_polled_ends_in_one_message(tmp_path):
    with started_scheduler(tmp_path) as (client, process):
        options = ["--out", tmp_path / "out", "--scheduler", client.scheduler.address]
        command = [sys.executable, "-m", "heterogene", "run", "unread.tsv", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            assert "Waiting" in run.stderr.readline()
            process.kill()
            (message,) = run.stderr.readlines()
    assert "was lost" in message
    assert run.returncode == 2


def test_a_worker_of_another_release_that_joins_late_is_refused(tmp_path):
    other = tmp_path / "other"
    (other / "heterogene-0.0.1.dist-info").mkdir(parents=True)
    (other / "heterogene-0.0.1.dist-info/METADATA").write_text("Name: heterogene\nVersion: 0.0.1")
    with started_scheduler(tmp_path) as (client, _):
        address = client.scheduler.address
        worker = ["worker", address, "--no-nanny", "--local-directory", tmp_path]
        with dask_process(*worker) as first, on_scheduler(address):
            assert run_tasks(abs, [-1]) == [1]
            first.kill()
            with dask_process(*worker, path=[other]), pytest.raises(InputError, match="installed"):
                run_tasks(abs, [-1])


def test_a_tasks_own_error_reaches_the_caller(cluster):
    with pytest.raises(TypeError), on_scheduler(cluster()):
        run_tasks(abs, [None])


def test_a_scheduler_without_workers_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "WORKER_SECONDS", 0)
    with (
        started_scheduler(tmp_path) as (client, _),
        pytest.raises(InputError, match="no workers"),
        on_scheduler(client.scheduler.address),
    ):
        pass


def test_an_unreachable_scheduler_is_refused_before_anything_is_read(tmp_path, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["run", "unread.tsv", "--out", str(tmp_path), "--scheduler", address]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert f"No Dask scheduler answers at {address}" in message


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[dask\]"), on_scheduler("tcp://127.0.0.1:0"):
        pass
