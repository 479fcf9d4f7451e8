"""From a path to bytes, and from bytes to clean UTF-8 text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import chardet
import pyarrow as pa

from heterogene.core.wording import examples
from heterogene.errors import InputError
from heterogene.reading.limits import FREE_EXPANSION_BYTES, check_size

PathLike: TypeAlias = str | os.PathLike[str]

ZIP, OLD_EXCEL, PARQUET, HDF5 = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x89HDF"
ARCHIVE_ERRORS = (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_NOT_DATA = {
    rb"\s*<(!doctype|html|head|body|\?xml|!--|script|meta|title)": (
        "This is a web page, not data. The download probably failed: fetch the raw file."
    ),
    rb"version https://git-lfs": (
        "This is a Git LFS pointer, not the data that it stands for. Run `git lfs pull`."
    ),
    rb"\s*(\{|\[\s*\{)\s*\"": "This is JSON, not a table. The download may have failed.",
    rb"(?s).{257}ustar *\0": "This is a tar archive. Unpack it, and give what is inside.",
}
Decimal: TypeAlias = Literal["point", "comma"]


@dataclass(frozen=True)
class Options:
    """What a user can say to settle a file. `sheet_option` is what messages call `sheet`."""

    encoding: str | None = None
    decimal: Decimal | None = None
    sheet: str | None = None
    sheet_option: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"--decimal is point or comma, not {self.decimal!r}.")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn what goes wrong with `path` into one InputError that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(f"{path}: Too large for the memory that is available.") from None


@contextmanager
def refusing_damage(kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's `errors` into a refusal of the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except errors as error:
        detail = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"The {kind} is truncated or damaged ({detail}).") from None


def _expand(stream: Any, stored: int, consumed: Callable[[], int]) -> bytes:
    expanded = io.BytesIO()
    while chunk := stream.read(4 << 20):
        expanded.write(chunk)
        if expanded.tell() > FREE_EXPANSION_BYTES:
            check_size(expanded.tell(), stored)
        # The rate so far foretells the size, so a huge file is refused after its start.
        if expanded.tell() > 8 * FREE_EXPANSION_BYTES:
            check_size(expanded.tell() * stored / max(consumed(), 1), stored)
    return expanded.getvalue()


def _unzip(data: bytes) -> bytes:
    """The one file in a zip archive. A workbook, which is also one, stays as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), len(data))
        if "xl/workbook.xml" in archive.namelist():
            return data
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__)", name)]
        if len(names) != 1:
            raise InputError(
                f"The zip archive holds {len(names)} files, not one ({examples(names, 3)}). "
                "Unpack it, and give the file or folder inside."
            )
        with archive.open(names[0]) as member:
            return _expand(member, len(data), lambda: len(data))


def read_bytes(path: Path) -> bytes:
    """The content of a file, decompressed. Its first bytes say how, whatever its name."""
    size = path.stat().st_size
    check_size(size, size)
    if path.is_char_device():
        raise InputError("This is a device, not a file.")
    data = path.read_bytes()
    with refusing_damage("compressed file", ValueError, *ARCHIVE_ERRORS):
        for signature, decompressing in _DECOMPRESSORS.items():
            if data.startswith(signature):
                source = io.BytesIO(data)
                return _expand(decompressing(source), len(data), source.tell)
        return _unzip(data) if data.startswith(ZIP) else data


def to_text(data: bytes, encoding: str | None) -> bytes:
    """`data` as UTF-8, with composed accents, no byte-order mark and `\\n` for each line end."""
    for pattern, message in _NOT_DATA.items():
        if re.match(pattern, data[:1024].removeprefix(codecs.BOM_UTF8), re.IGNORECASE):
            raise InputError(message)
    if encoding or not data.isascii():
        kind = encoding or "UTF-8, UTF-16 or cp1252"
        if not encoding:
            guess = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)
            encoding = guess["encoding"]
        try:
            text = data.decode(encoding or "utf-8")
        except (LookupError, ValueError) as error:
            raise InputError(f"This is not text in {kind} ({error}). Set --encoding.") from None
        data = unicodedata.normalize("NFC", text.lstrip("\ufeff")).encode(errors="replace")
    if b"\0" in data:
        raise InputError(
            "It holds NUL bytes, so it is damaged or not text. For UTF-16 without a byte-order "
            "mark, set --encoding utf-16-le."
        )
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
