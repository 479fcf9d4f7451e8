"""A JSON document, NAME.json, whose arrays are in NAME.npz."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from heterogene.errors import InputError
from heterogene.store.fields import Damage
from heterogene.store.migrations import MIGRATIONS, Document

FORMAT_VERSION = 2

_UNREADABLE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    EOFError,
    zipfile.BadZipFile,
    zlib.error,
)

Restored = TypeVar("Restored")


def pack(name: str, content: Mapping[str, Any]) -> dict[str, bytes]:
    """The two files for a tree of JSON values, arrays and DataFrames."""
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, pd.DataFrame):
            columns = [_column(label, column) for label, column in value.items()]
            index = pd.Series(value.index, dtype=value.index.dtype)
            named = None if index.name is None else _column(index.name, index)
            return {"$table": columns, "index": named}
        if isinstance(value, np.ndarray):
            key = f"array_{len(arrays)}"
            arrays[key] = value
            return {"$array": key}
        raise TypeError(f"A {type(value).__name__} cannot be saved.")

    body = json.loads(json.dumps(content, default=encode, allow_nan=False))
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    checksum = hashlib.sha256(buffer.getbuffer()).hexdigest()
    text = json.dumps({"format_version": FORMAT_VERSION, "arrays_sha256": checksum, **body})
    return {f"{name}.json": text.encode(), f"{name}.npz": buffer.getvalue()}


def unpack(
    folder: Path, name: str, restore: Callable[[Document], Restored]
) -> tuple[Restored, int]:
    """`restore` of what `pack` was given, in today's format, and the format that it had."""
    try:
        text = (folder / f"{name}.json").read_bytes()
        header = json.loads(text)
        if (version := header["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {version}, and this release of heterogene reads "
                f"up to {FORMAT_VERSION}. Upgrade heterogene."
            )
        data = (folder / f"{name}.npz").read_bytes()
        if version != 1 and header["arrays_sha256"] != hashlib.sha256(data).hexdigest():
            raise Damage("has arrays that were changed, or are from another run")
        with np.load(io.BytesIO(data)) as arrays:
            document = json.loads(text, object_hook=lambda node: _decode(node, arrays))
        for migrate in MIGRATIONS[name][version - 1 :]:
            document = migrate(document)
        return restore(document), version
    except OSError as error:
        raise InputError(
            f"{folder} is not a heterogene result: {error.filename}: {error.strerror}."
        ) from error
    except InputError:
        raise
    except _UNREADABLE as error:
        fault = error if isinstance(error, Damage) else "cannot be read"
        raise InputError(f"The result in {folder} is damaged: its {name} {fault}.") from error


def _column(name: Any, column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return {"name": name, "values": column.to_numpy()}
    present = column.notna().tolist()
    values = [v if known else None for v, known in zip(column.tolist(), present, strict=True)]
    return {"name": name, "values": values, "type": str(column.dtype)}


def _decode(node: dict[str, Any], arrays: Mapping[str, Any]) -> Any:
    if "$array" in node:
        return arrays[node["$array"]]
    if "$table" in node:
        table = pd.DataFrame({column["name"]: _series(column) for column in node["$table"]})
        return table if node["index"] is None else table.set_axis(pd.Index(_series(node["index"])))
    return node


def _series(column: dict[str, Any]) -> pd.Series:
    values = column["values"]
    if isinstance(values, np.ndarray):
        return pd.Series(values, name=column["name"])
    series = pd.Series([np.nan if v is None else v for v in values], dtype=object)
    series = series.rename(column["name"])
    # "str" is pandas 3's type for text. In pandas 2 it would turn a missing value into "nan".
    return series.infer_objects() if column["type"] == "str" else series.astype(column["type"])
