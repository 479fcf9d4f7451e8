"""Output that appears whole or not at all, and replaces nothing but earlier output."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from heterogene.errors import InputError

SUMMARY = "summary.json"
_PARTIAL = ".heterogene-partial-"


def check_folder(folder: Path, kind: str, force: bool) -> set[str]:
    """The files that an earlier output of this `kind` left in `folder`; refuses an unfit folder."""
    with _explained(folder):
        _check_writable(folder)
        if not folder.exists() or all(p.name.startswith(_PARTIAL) for p in folder.iterdir()):
            return set()
        earlier = _earlier_files(folder, kind)
    if not earlier:
        raise InputError(
            f"{folder} holds files that are not a heterogene {kind}. Choose a new or empty folder."
        )
    if not force:
        raise InputError(f"{folder} holds an earlier {kind}. Replace it with --force (force=True).")
    return earlier


def write_folder(
    folder: Path, kind: str, summary: Mapping[str, Any], files: Mapping[str, bytes], force: bool
) -> None:
    """Write `files`, and a summary that lists them so that `force` knows what it may replace."""
    earlier = check_folder(folder, kind, force)
    listing = {"kind": kind, **summary, "files": sorted([*files, SUMMARY])}
    text = json.dumps(listing, indent=2, allow_nan=False) + "\n"
    files = {**files, SUMMARY: text.encode()}
    with _explained(folder):
        folder = folder.resolve()
        others = _files_in(folder) - earlier
        if clashes := sorted(others.intersection(files)):
            raise InputError(
                f"{folder / clashes[0]} is not part of the earlier {kind}. "
                "Move it, or choose another folder."
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        if others or not _can_be_swapped(folder, earlier):
            with _staged(folder, files) as staging:
                _move_files(staging, folder, earlier, list(files))
        else:
            with _staged(folder.parent, files) as staging:
                _swap_folder(staging, folder)


def check_file(path: Path, header: bytes, force: bool) -> None:
    """Refuse to replace `path`, unless `force` is set and its first line matches `header`."""
    with _explained(path):
        _check_writable(path.parent)
        if not path.exists():
            return
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name the file to write.")
        with path.open("rb") as file:
            first_line = file.readline(10_000)
    if first_line and not re.fullmatch(header, first_line):
        raise InputError(f"{path} exists, and is not an earlier prediction. Choose another name.")
    if not force:
        raise InputError(f"{path} exists. Replace it with --force.")


def write_file(path: Path, content: bytes) -> None:
    with _explained(path):
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with _staged(path.parent, {path.name: content}) as staging:
            (staging / "new" / path.name).replace(path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write in {nearest}: permission denied.")


def _files_in(folder: Path) -> set[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in found}


def _earlier_files(folder: Path, kind: str) -> set[str]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        summary = json.loads((folder / SUMMARY).read_bytes())
        if summary["kind"] == kind:
            return _files_in(folder).intersection(summary["files"])
    return set()


def _can_be_swapped(folder: Path, earlier: set[str]) -> bool:
    if not folder.exists():
        return True
    ours = {name.split("/")[0] for name in earlier}
    return (
        all(path.name in ours for path in folder.iterdir())
        and os.access(folder.parent, os.W_OK)
        and not os.path.ismount(folder)
        and not Path.cwd().is_relative_to(folder)
    )


@contextmanager
def _staged(parent: Path, files: Mapping[str, bytes]) -> Iterator[Path]:
    """A hidden folder with `files` on disk under `new`, and room for what they replace."""
    staging = parent / f"{_PARTIAL}{uuid4().hex}"
    try:
        for name, content in files.items():
            path = staging / "new" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _swap_folder(staging: Path, folder: Path) -> None:
    moves = [(staging / "new", folder)]
    if folder.exists():
        shutil.copymode(folder, staging / "new")
        moves.insert(0, (folder, staging / "old"))
    _move_all(moves)


def _move_files(staging: Path, folder: Path, earlier: set[str], names: list[str]) -> None:
    """Replace file by file. The summary leaves first and comes last: it marks a whole result."""
    leaving = sorted(earlier, key=lambda name: name != SUMMARY)
    _move_all(
        [(folder / name, staging / "old" / name) for name in leaving]
        + [(staging / "new" / name, folder / name) for name in names]
    )


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, after an error or an interrupt, none."""

    def undo(source: Path, target: Path) -> None:
        if not source.exists():
            target.rename(source)

    with ExitStack() as stack:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            stack.callback(undo, source, target)
            source.rename(target)
        stack.pop_all()
