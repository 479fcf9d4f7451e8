"""The kinds of field that a schema is made of. Each saves a value, and checks it as it loads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


class Damage(ValueError):
    """What is wrong with a saved field."""


@dataclass
class Context:
    """The model's genes, and the length that each named dimension was first seen to have."""

    genes: pd.Index
    lengths: dict[str, int] = field(default_factory=dict)

    def check_shape(self, shape: tuple[int, ...], dimensions: str) -> None:
        names = dimensions.split()
        if len(shape) != len(names) or any(
            length != (int(name) if name.isdecimal() else self.lengths.setdefault(name, length))
            for name, length in zip(names, shape, strict=True)
        ):
            raise Damage("has the wrong shape")


class Field:
    def save(self, value: Any, context: Context) -> Any:
        return value

    def load(self, saved: Any, context: Context) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class Plain(Field):
    """A JSON value of one type."""

    type: type

    def load(self, saved: Any, context: Context) -> Any:
        if not isinstance(saved, self.type):
            raise Damage(f"is not a {self.type.__name__}")
        return saved


@dataclass(frozen=True)
class Numbers(Field):
    """Finite numbers from `lowest` up, whose `dimensions` are names or lengths; one by default."""

    dimensions: str = ""
    lowest: float = -np.inf

    def load(self, saved: Any, context: Context) -> Any:
        array = np.asarray(saved)
        context.check_shape(array.shape, self.dimensions)
        if array.dtype.kind not in "fi" or not (np.isfinite(array) & (array >= self.lowest)).all():
            raise Damage("has impossible values")
        return saved


class Labels(Numbers):
    """Whole numbers that stay below the length of their last dimension."""

    def load(self, saved: Any, context: Context) -> Any:
        labels = super().load(saved, context)
        if labels.dtype.kind != "i" or labels.max() >= labels.shape[-1]:
            raise Damage("has impossible labels")
        return labels


@dataclass(frozen=True)
class Genes(Field):
    """Columns of the prepared matrix, which are saved by name."""

    dimension: str

    def save(self, value: Any, context: Context) -> Any:
        return context.genes[value].tolist()

    def load(self, saved: Any, context: Context) -> Any:
        columns = context.genes.get_indexer(saved)
        if (columns < 0).any():
            raise Damage(f"has {saved[columns.argmin()]!r}, which is not among the model's genes")
        context.check_shape(columns.shape, self.dimension)
        return columns


@dataclass(frozen=True)
class Table(Field):
    """A table with at least these `columns`, and as many rows as others of the same `rows`."""

    columns: Sequence[str] = ()
    rows: str | None = None

    def load(self, saved: Any, context: Context) -> Any:
        if not isinstance(saved, pd.DataFrame) or not set(self.columns) <= set(saved.columns):
            raise Damage("lacks columns")
        if self.rows:
            context.check_shape((len(saved),), self.rows)
        return saved


@dataclass(frozen=True)
class Optional(Field):
    present: Field

    def save(self, value: Any, context: Context) -> Any:
        return None if value is None else self.present.save(value, context)

    def load(self, saved: Any, context: Context) -> Any:
        return None if saved is None else self.present.load(saved, context)


@dataclass(frozen=True)
class Many(Field):
    """A list, in which each item has its own lengths for dimensions that were not seen before."""

    each: Field

    def save(self, value: Any, context: Context) -> Any:
        return [self.each.save(item, context) for item in value]

    def load(self, saved: Any, context: Context) -> Any:
        return tuple(
            self.each.load(item, Context(context.genes, dict(context.lengths))) for item in saved
        )


class Record(Field):
    """An object, by the saved names of its fields. A pair names an attribute that differs.

    `build` makes the object of its attributes, and `parts` is the inverse.
    """

    def __init__(
        self,
        build: Callable[..., Any],
        parts: Callable[[Any], dict[str, Any]] = vars,
        /,
        **fields: Field | tuple[str, Field],
    ) -> None:
        self.build, self.parts = build, parts
        self.fields = [
            (name, *kind) if isinstance(kind, tuple) else (name, name, kind)
            for name, kind in fields.items()
        ]

    def makes(self, value: Any) -> bool:
        """Whether `build` is the value's class, or a method of it."""
        return getattr(self.build, "__self__", self.build) is type(value)

    def save(self, value: Any, context: Context) -> Any:
        parts = self.parts(value)
        return {name: kind.save(parts[attribute], context) for name, attribute, kind in self.fields}

    def load(self, saved: Any, context: Context) -> Any:
        parts = {}
        for name, attribute, kind in self.fields:
            try:
                parts[attribute] = kind.load(saved[name], context)
            except Damage as damage:
                raise Damage(f"{name} {damage}") from None
        return self.build(**parts)


class OneOf(Field):
    """One of several classes, told apart by a saved `kind`."""

    def __init__(self, **records: Record) -> None:
        self.records = records

    def save(self, value: Any, context: Context) -> Any:
        (kind,) = (name for name, record in self.records.items() if record.makes(value))
        return {"kind": kind, **self.records[kind].save(value, context)}

    def load(self, saved: Any, context: Context) -> Any:
        return self.records[saved["kind"]].load(saved, context)
