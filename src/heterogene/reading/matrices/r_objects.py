"""R's saved objects as pandas tables.

`rdata` parses the file. Its converter is not used: it merges columns of the same name, drops the
class of dates, and fails on the functions that a DESeqDataSet or a workspace holds.
"""

import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from heterogene.errors import InputError
from heterogene.reading.matrices.frames import dense_floats
from heterogene.reading.names import vocabulary

_LATIN_1 = 1 << 2
_TIME_UNITS = {"Date": "D", "POSIXct": "s"}


def _text(node: Any) -> str | None:
    encoding = "latin-1" if node.info.gp & _LATIN_1 else "utf-8"
    return None if node.value is None else str(node.value.decode(encoding, errors="replace"))


def _pairs(node: Any) -> Iterator[tuple[str, "RObject"]]:
    while node is not None and node.info.type.name == "LIST":
        yield (node.tag and _text(RObject(node.tag).value)) or "", RObject(node.value[0])
        node = node.value[1]


class RObject:
    """`thing["name"]` is a slot, attribute or element. Like R's NULL, an absent one is false."""

    def __init__(self, node: Any = None) -> None:
        node = node and (node.referenced_object or node)
        self._node = node
        self.kind: str = node.info.type.name if node else "NILVALUE"
        self.value: Any = node and node.value

    def __bool__(self) -> bool:
        # An S4 slot holds a symbol in place of NULL.
        return self.kind not in ("NILVALUE", "SYM")

    def __getitem__(self, name: str) -> "RObject":
        return self._attributes.get(name) or dict(self.elements).get(name, RObject())

    @cached_property
    def _attributes(self) -> dict[str, "RObject"]:
        return dict(_pairs(self._node and self._node.attributes))

    def _words(self, attribute: str) -> list[Any]:
        return list(self._attributes.get(attribute, RObject()).vector())

    @cached_property
    def classes(self) -> list[str]:
        return self._words("class")

    @cached_property
    def elements(self) -> list[tuple[str, "RObject"]]:
        """The named contents of a list, an environment or a workspace."""
        if self.kind == "VEC":
            names = self._words("names") or range(1, len(self.value) + 1)
            return list(zip(map(str, names), map(RObject, self.value), strict=True))
        if self.kind == "ENV":
            buckets = [self.value.frame, *(self.value.hash_table.value or ())]
            return [pair for bucket in buckets for pair in _pairs(bucket)]
        return list(_pairs(self._node))

    def vector(self) -> Any:
        """The cells of a plain vector, a factor or dates. Other objects have none."""
        if self.kind == "STR":
            return np.array([_text(node) for node in self.value], dtype=object)
        if self["lengths"] and "Rle" in self.classes:
            return np.repeat(self["values"].vector(), self["lengths"].value)
        if self.kind not in ("LGL", "INT", "REAL"):
            return np.empty(0)
        numbers = np.ma.filled(self.value.astype(float, copy=False), np.nan)
        if self.kind == "LGL":
            return np.where(np.isnan(numbers), np.array(None), np.where(numbers, "TRUE", "FALSE"))
        if "factor" in self.classes:
            return np.array([None, *self._words("levels")])[np.nan_to_num(numbers).astype(int)]
        if unit := next(filter(None, map(_TIME_UNITS.get, self.classes)), None):
            return pd.to_datetime(numbers, unit=unit)
        return numbers

    @property
    def is_frame(self) -> bool:
        return "data.frame" in self.classes or bool(self["listData"] and self["nrows"])

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and columns of a matrix or a data frame, and nothing for another object."""
        if self["nrows"] and self.is_frame:
            return int(self["nrows"].value[0]), len(self["listData"].elements)
        if self.is_frame:
            numbers = self["row.names"].value
            # R stores the row names 1 to n as NA and -n.
            height = abs(numbers[1]) if np.ma.is_masked(numbers) else len(numbers)
            return int(height), len(self.elements)
        is_matrix = self.kind in ("INT", "REAL", "STR") or (self["x"] and self["p"] and self["i"])
        sizes = self._words("dim") or self._words("Dim")
        return tuple(map(int, sizes)) if is_matrix and len(sizes) == 2 else ()

    def table(self) -> pd.DataFrame:
        """A matrix or a data frame, with its row names as the index."""
        return self._frame() if self.is_frame else self._matrix()

    def _matrix(self) -> pd.DataFrame:
        if self.kind == "S4":
            stored = sparse.csc_array(tuple(self[slot].value for slot in "xip"), shape=self.shape)
            stored.check_format(full_check=True)
            values = dense_floats(stored)
        else:
            values = self.vector().reshape(self.shape, order="F")
        given = [names.vector() for _, names in (self["dimnames"] or self["Dimnames"]).elements]
        rows, columns = (
            names if len(names) else np.arange(1, size + 1)
            for names, size in zip(given or [(), ()], self.shape, strict=True)
        )
        return pd.DataFrame(values, rows, columns, copy=False)

    def _frame(self) -> pd.DataFrame:
        height, columns = self.shape[0], []
        for name, column in (self["listData"] if self.kind == "S4" else self).elements:
            if column.shape:  # Such as a Surv object.
                parts = column.table()
                columns += [(f"{name}.{part}", cells.to_numpy()) for part, cells in parts.items()]
            elif len(cells := column.vector()) == height:
                columns.append((name, cells))
        frame = pd.DataFrame(dict(enumerate(cells for _, cells in columns)), range(height))
        frame.columns = pd.Index([name for name, _ in columns])
        names = self["rownames"] if self.kind == "S4" else self["row.names"]
        if names.kind == "STR":
            return frame.set_axis(names.vector())
        # Whole numbers are what is left of the row numbers, if a column holds the ids.
        has_ids = any(name in vocabulary.ANY_ID for name, _ in columns)
        is_counting = not names or np.ma.is_masked(names.value)
        return frame if has_ids or is_counting else frame.set_axis(names.value)


def parse(data: bytes) -> RObject:
    """The object in an .rds file, or the list of those in an .RData file."""
    from rdata.parser import parse_data

    try:
        with warnings.catch_warnings(action="ignore"):
            return RObject(parse_data(data).object)
    except (NotImplementedError, RecursionError, KeyError):
        raise InputError(
            "The R data file holds an object that only R can read. In R, save the matrix or the "
            "data frame alone, with saveRDS."
        ) from None
