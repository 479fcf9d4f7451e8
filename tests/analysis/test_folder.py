import errno
import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from heterogene import InputError
from heterogene.analysis.folder import check_file, write_folder

OLD = {"samples.tsv": b"old", "edges.tsv": b"old", "networks/group_2.graphml": b"old"}
NEW = {"samples.tsv": b"new", "networks/group_1.graphml": b"new"}


def write(folder, files, force=False, kind="result"):
    write_folder(folder, kind, {}, files, force)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def without_summary(folder):
    return {name: data for name, data in contents(folder).items() if name != "summary.json"}


@pytest.fixture(params=["no folder", "earlier result", "earlier result and notes"])
def out(request, tmp_path):
    folder = tmp_path / "out"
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


@pytest.mark.parametrize("step", [(os, "fsync"), (Path, "rename")], ids=["writing", "moving"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failure_at_any_step_leaves_things_as_they_were(out, monkeypatch, step, failure):
    before, real = contents(out.parent), getattr(*step)
    for failing in count():
        calls = count()

        def fail_once(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise failure
            return real(*arguments)

        monkeypatch.setattr(*step, fail_once)
        try:
            write(out, NEW, force=True)
            break
        except (KeyboardInterrupt, InputError):
            assert contents(out.parent) == before
    assert failing > 0


KILLED_WRITER = f"""
import itertools, os, runpy, sys, pathlib
folder_module, out, fatal = sys.argv[1:]
calls = itertools.count()
def dying(real):
    return lambda *a: os.kill(os.getpid(), 9) if next(calls) == int(fatal) else real(*a)
os.fsync, pathlib.Path.rename = dying(os.fsync), dying(pathlib.Path.rename)
runpy.run_path(folder_module)["write_folder"](pathlib.Path(out), "result", {{}}, {NEW!r}, True)
"""


@pytest.mark.parametrize("fatal", [0, 2, 3, 4, 8])
def test_a_kill_never_leaves_a_part_that_passes_for_a_result(out, fatal):
    had_notes = (out / "networks" / "notes.txt").exists()
    # By path: importing the package would load the numerics in every one of these processes.
    module = sys.modules[write_folder.__module__].__file__
    subprocess.run([sys.executable, "-c", KILLED_WRITER, module, out, str(fatal)], check=False)
    left = {name: data for name, data in contents(out).items() if not name.startswith(".")}
    assert (left.pop("networks/notes.txt", None) == b"mine") == had_notes
    if summary := left.pop("summary.json", None):
        assert left in (OLD, NEW)
        assert set(json.loads(summary)["files"]) == {*left, "summary.json"}
    else:
        assert had_notes or not left


def test_a_prediction_replaces_only_a_prediction(tmp_path):
    (tmp_path / "mine.tsv").write_bytes(b"gene\tS1\n")
    with pytest.raises(InputError, match="not an earlier prediction"):
        check_file(tmp_path / "mine.tsv", b"sample\tcluster", force=True)
