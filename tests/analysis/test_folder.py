import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from threading import Barrier

import pytest

from heterogene import InputError
from heterogene.store.folder import check_file, check_folder, write_folder

OLD = {"samples.tsv": b"old", "edges.tsv": b"old", "networks/group_2.graphml": b"old"}
NEW = {"samples.tsv": b"new", "networks/group_1.graphml": b"new"}


def write(folder, files, force=False, kind="result"):
    write_folder(folder, kind, {}, files, force)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def without_summary(folder):
    return {name: data for name, data in contents(folder).items() if name != "summary.json"}


@pytest.fixture(params=["no folder", "empty folder", "earlier result", "earlier result and notes"])
def out(request, tmp_path):
    folder = tmp_path / "out"
    if "empty" in request.param:
        folder.mkdir()
    if "earlier" in request.param:
        write(folder, OLD)
    if "notes" in request.param:
        (folder / "networks" / "notes.txt").write_bytes(b"mine")
    return folder


def test_force_replaces_the_result_and_keeps_everything_else(out):
    mine = {name: data for name, data in contents(out).items() if data == b"mine"}
    write(out, NEW, force=True)
    assert without_summary(out) == NEW | mine
    assert not list(out.parent.rglob(".*"))


def test_an_earlier_result_stays_without_force(tmp_path):
    write(tmp_path, OLD)
    with pytest.raises(InputError, match="--force"):
        write(tmp_path, NEW)
    assert without_summary(tmp_path) == OLD


@pytest.mark.parametrize("summary", [b"{}", b"[1]", b"\xff", b'{"kind": "simulation"}'])
def test_force_refuses_a_folder_that_is_not_a_result(tmp_path, summary):
    (tmp_path / "summary.json").write_bytes(summary)
    (tmp_path / "samples.tsv").write_bytes(b"mine")
    with pytest.raises(InputError, match="not a heterogene result"):
        write(tmp_path, NEW, force=True)
    assert contents(tmp_path) == {"summary.json": summary, "samples.tsv": b"mine"}


def test_force_refuses_to_cover_a_users_file_with_a_new_table(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "clinical.tsv").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"clinical\.tsv"):
        write(tmp_path, {"clinical.tsv": b"new"}, force=True)
    assert without_summary(tmp_path) == OLD | {"clinical.tsv": b"mine"}


def test_the_working_folder_and_a_link_stay_what_they_are(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link", OLD)
    assert (tmp_path / "link").is_symlink()
    monkeypatch.chdir(tmp_path / "real")
    write(Path(), NEW, force=True)
    assert without_summary(Path()) == NEW


def test_force_refuses_to_write_through_a_users_link(tmp_path):
    write(tmp_path / "out", {})
    (tmp_path / "out" / "networks").symlink_to(tmp_path)
    with pytest.raises(InputError, match="not part of the earlier result"):
        write(tmp_path / "out", NEW, force=True)


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failure_at_any_step_leaves_one_result_and_no_litter(out, monkeypatch, step, failure):
    before, real = without_summary(out), getattr(os, step)
    after = NEW | {name: data for name, data in before.items() if data == b"mine"}
    for failing in count():
        calls = count()

        def fail_once(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise failure
            return real(*arguments)

        monkeypatch.setattr(os, step, fail_once)
        try:
            write(out, NEW, force=True)
            break
        except (KeyboardInterrupt, InputError):
            assert without_summary(out) in ([before] if step == "fsync" else [before, after])
            assert not [p for p in out.parent.rglob("*") if p.is_symlink() or p.name[0] == "."]
    assert without_summary(out) == after


# For each line of input, a process that writes in its working folder or beside it, and is killed
# just before that call to the file system. It is forked, to spare a Python start for each.
KILLED_WRITERS = f"""
import itertools, os, pathlib, runpy, sys
module, out, links = sys.argv[1:]
# By path: importing the package would load the numerics.
write_folder, calls = runpy.run_path(module)["write_folder"], itertools.count()
changes = ("open", "os.mkdir", "os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir")
def before(event, _):
    if event in ("os.link", "os.symlink") and links == "False":
        raise PermissionError
    if event in changes and next(calls) == int(fatal):
        os.kill(os.getpid(), 9)
for fatal in sys.stdin:
    if not os.fork():
        if os.path.exists(out):
            os.chdir(out)
            out = "."
        sys.addaudithook(before)
        write_folder(pathlib.Path(out), "result", {{}}, {NEW!r}, True)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.mark.parametrize("links", [True, False], ids=["links", "file system without links"])
def test_a_kill_at_any_step_leaves_one_result_and_force_recovers(out, tmp_path_factory, links):
    start = shutil.copytree(out.parent, tmp_path_factory.mktemp("start") / "copy")
    before, outcomes = without_summary(out), []
    mine = {name: data for name, data in before.items() if data == b"mine"}
    module = sys.modules[write_folder.__module__].__file__
    command = [sys.executable, "-c", KILLED_WRITERS, module, out, str(links)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writers:
        for fatal in count():
            shutil.rmtree(out.parent)
            shutil.copytree(start, out.parent)
            os.write(writers.stdin.fileno(), b"%d\n" % fatal)
            if (status := int(writers.stdout.readline())) == 0:
                break
            assert status == -9
            if not links and not (out / "summary.json").exists():
                check_folder(out, "result", force=True)
            left = {name: data for name, data in contents(out).items() if name[0] != "."}
            listed = json.loads(left.pop("summary.json", '{"files": []}'))["files"]
            assert left in (before, NEW | mine)
            assert set(listed) - {"summary.json"} == left.keys() - mine.keys()
            outcomes.append(left)
            write(out, {"genes.tsv": b"third"}, force=True)
            assert without_summary(out) == {"genes.tsv": b"third"} | mine
            assert not [path for path in out.rglob("*") if path.is_symlink()]
    assert len(outcomes) > 5


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("exists", [False, True])
def test_of_runs_into_one_folder_one_succeeds_and_forced_ones_take_turns(tmp_path, exists, force):
    def run(folder, number, together):
        together.wait()
        try:
            write(folder, {"samples.tsv": b"%d" % number, f"{number}.tsv": b""}, force)
        except InputError as error:
            return str(error)
        return number

    for attempt in range(5):
        folder, together = tmp_path / str(attempt), Barrier(4)
        if exists:
            folder.mkdir()
        with ThreadPoolExecutor(4) as pool:
            outcomes = list(pool.map(run, [folder] * 4, range(4), [together] * 4))
        assert sum("--force" in str(outcome) for outcome in outcomes) == (0 if force else 3)
        kept = int((folder / "samples.tsv").read_bytes())
        assert kept in outcomes
        assert without_summary(folder).keys() == {"samples.tsv", f"{kept}.tsv"}


def test_a_prediction_replaces_only_a_prediction(tmp_path):
    (tmp_path / "mine.tsv").write_bytes(b"gene\tS1\n")
    with pytest.raises(InputError, match="not an earlier prediction"):
        check_file(tmp_path / "mine.tsv", b"sample\tcluster", force=True)


@pytest.mark.parametrize(
    "name", ["out/samples.tsv", "out/networks/../samples.tsv", "via/samples.tsv", "soft", "hard"]
)
def test_a_prediction_never_replaces_a_file_of_any_result(tmp_path, name):
    write(tmp_path / "out", OLD)
    (tmp_path / "via").symlink_to("out")
    (tmp_path / "soft").symlink_to("out/samples.tsv")
    if name == "hard":
        (tmp_path / "hard").hardlink_to(tmp_path / "out/samples.tsv")
    with pytest.raises(InputError, match=r"part of the output|hard link"):
        check_file(tmp_path / name, b"old", force=True)
    check_file(tmp_path / "out/predicted.tsv", b"old", force=False)


def test_a_prediction_never_replaces_a_file_that_its_result_links_to(tmp_path):
    write(tmp_path / "out", OLD)
    (tmp_path / "out/samples.tsv").rename(tmp_path / "stored")
    (tmp_path / "out/samples.tsv").symlink_to("../stored")
    with pytest.raises(InputError, match="part of the output"):
        check_file(tmp_path / "stored", b"old", True, tmp_path / "out")
