"""What a user can say to settle an ambiguous file."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from heterogene.errors import InputError

Axis: TypeAlias = Literal["rows", "columns"]
Decimal: TypeAlias = Literal["point", "comma"]


@dataclass(frozen=True)
class Options:
    """`sheet_option` is the command-line option that messages name for `sheet`."""

    encoding: str | None = None
    decimal: Decimal | None = None
    sheet: str | None = None
    sheet_option: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"--decimal is point or comma, not {self.decimal!r}.")
