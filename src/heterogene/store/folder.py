"""Output that appears whole or not at all, and replaces nothing but earlier output.

A new folder is written beside its place and renamed. One that exists may hold other files or be
someone's working folder, so it stays, and its output changes in three steps:

1. Each old or new file becomes a link to its namesake under `_SWAP/current`, which links to `old`.
2. One rename points `current` to `new`. Every file changes at that moment.
3. `_settle` puts real files in place of the links. It also ends a swap that was cut short.
"""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

from heterogene.errors import InputError

SUMMARY = "summary.json"
_HIDDEN = ".heterogene-"
_SWAP, _LOCK = f"{_HIDDEN}swap", f"{_HIDDEN}lock"


def check_folder(folder: Path, kind: str, force: bool) -> None:
    """Refuse now a folder that `write_folder` would refuse after the work."""
    with _explained(folder):
        _check_writable(folder)
        if folder.exists():
            with _locked(folder):
                _replaceable(folder, kind, force)


def write_folder(
    folder: Path, kind: str, summary: Mapping[str, Any], files: Mapping[str, bytes], force: bool
) -> None:
    """Write `files`, and a summary that lists them so that `force` knows what it may replace."""
    listing = {"kind": kind, **summary, "files": sorted([*files, SUMMARY])}
    text = json.dumps(listing, indent=2, allow_nan=False) + "\n"
    files = {**files, SUMMARY: text.encode()}
    with _explained(folder):
        _check_writable(folder)
        place = folder.resolve()
        if not place.exists() and _create(place, files):
            return
        with _locked(place):
            earlier = _replaceable(folder, kind, force)
            if clashes := sorted(name for name in files.keys() - earlier if _is_taken(place, name)):
                raise InputError(
                    f"{folder / clashes[0]} is not part of the earlier {kind}. "
                    "Move it, or choose another folder."
                )
            try:
                _write_all(place / _SWAP / "new", files)
                _swap(place, earlier, files)
                _settle(place)
            except BaseException:
                _settle(place)
                raise


def check_file(path: Path, header: bytes, force: bool, result: Path | None = None) -> None:
    """Refuse to replace `path`, unless `force` is set and its first line matches `header`.

    A file of `result`, or of any output folder that `path` lies in, is never replaced.
    """
    with _explained(path):
        place = Path(os.path.realpath(path))
        _check_writable(place.parent)
        for folder in filter(None, [result, *path.absolute().parents, *place.parents]):
            if any(os.path.realpath(folder / name) == str(place) for name in _listing(folder)[1]):
                raise InputError(f"{path} is part of the output in {folder}. Choose another name.")
        if not _exists(path):
            return
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name the file to write.")
        if path.stat().st_nlink > 1:
            raise InputError(f"{path} is a hard link to another file. Choose another name.")
        with path.open("rb") as file:
            first_line = file.readline(10_000)
    if first_line and not re.fullmatch(header, first_line):
        raise InputError(f"{path} exists, and is not an earlier prediction. Choose another name.")
    if not force:
        raise InputError(f"{path} exists. Replace it with --force.")


def write_file(path: Path, content: bytes) -> None:
    with _explained(path):
        place = path.resolve()
        with _written_beside(place, {place.name: content}) as partial:
            (partial / place.name).replace(place)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, this raises for a loop of links."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _check_writable(folder: Path) -> None:
    nearest = next(filter(_exists, [folder, *folder.absolute().parents]))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write in {nearest}: permission denied.")


def _files_in(folder: Path) -> set[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in found}


def _listing(folder: Path) -> tuple[str | None, set[str]]:
    """The kind of output in `folder`, and the names of its files."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((folder / SUMMARY).read_bytes())
        return summary["kind"], set(map(str, summary["files"]))
    return None, set()


def _replaceable(folder: Path, kind: str, force: bool) -> set[str]:
    """The files that an earlier output of this `kind` left in `folder`; refuses an unfit folder."""
    if all(path.name.startswith(_HIDDEN) for path in folder.iterdir()):
        return set()
    earlier_kind, names = _listing(folder)
    if earlier_kind != kind:
        raise InputError(
            f"{folder} holds files that are not a heterogene {kind}. Choose a new or empty folder."
        )
    if not force:
        raise InputError(f"{folder} holds an earlier {kind}. Replace it with --force (force=True).")
    return names & _files_in(folder)


def _is_taken(folder: Path, name: str) -> bool:
    path = folder / name
    return os.path.lexists(path) or path.parent.is_symlink() or path.parent.is_file()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder to ourselves, with no swap under way. A killed holder loses the lock."""
    with FileLock(folder / _LOCK):
        try:
            _settle(folder)
            yield
        finally:
            # While it is held, so that a run that waits for it sees it gone and makes another.
            with suppress(OSError):
                (folder / _LOCK).unlink()


def _write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def _written_beside(place: Path, files: Mapping[str, bytes]) -> Iterator[Path]:
    partial = place.with_name(f"{_HIDDEN}partial-{uuid4().hex}")
    try:
        _write_all(partial, files)
        yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _create(folder: Path, files: Mapping[str, bytes]) -> bool:
    """False if another run made the folder first: a rename replaces none that holds files."""
    with _written_beside(folder, files) as partial:
        try:
            partial.rename(folder)
        except OSError:
            if not folder.exists():
                raise
            return False
    return True


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _swap(folder: Path, earlier: Collection[str], names: Collection[str]) -> None:
    old, new, current, link = (folder / _SWAP / name for name in ("old", "new", "current", "link"))

    def point(path: Path, target: Path) -> None:
        link.symlink_to(os.path.relpath(target, path.parent))
        _move(link, path)

    try:
        for name in earlier:
            (old / name).parent.mkdir(parents=True, exist_ok=True)
            (old / name).hardlink_to((folder / name).resolve())
        # The second time shows that a link to a folder can be replaced.
        point(current, new.with_name("none"))
        point(current, old)
    except OSError:
        # A file system without links. The summary leaves first: it marks a whole result.
        current.unlink(missing_ok=True)
        shutil.rmtree(old, ignore_errors=True)
        for name in sorted(earlier, key=lambda name: name != SUMMARY):
            _move(folder / name, old / name)
        _move(new, current)
    else:
        for name in {*earlier, *names}:
            point(folder / name, current / name)
        point(current, new)


def _settle(folder: Path) -> None:
    """End a swap, wherever it stopped, with the real files of the output that is current."""
    swap = folder / _SWAP
    if not swap.exists():
        return
    kept = swap / ("current" if (swap / "current").exists() else "old")
    for name in sorted(_files_in(kept), key=lambda name: name == SUMMARY):
        _move(kept / name, folder / name)
    for name in _files_in(swap / "old") | _files_in(swap / "new"):
        path = folder / name
        if path.is_symlink() and not path.exists():
            path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
    # First, or a kill could leave the old files as the only ones to choose.
    if (swap / "old").exists():
        shutil.rmtree(swap / "old")
    shutil.rmtree(swap)
