"""A cohort: what every stage of an analysis takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats, Ints, Mask

Aliases: TypeAlias = Mapping[str, Sequence[str]]

# The entry of `DataFrame.attrs` by which a reader says whether a table holds counts of reads.
COUNTS = "counts"


@dataclass(frozen=True, eq=False)
class Cohort:
    """The `values` of `samples` (rows) for `genes` (columns), and what else is known of them.

    Attributes
    ----------
    annotations : the clinical table, with a row for each of `samples`, in their order.
    aliases : the other names of each gene.
    is_counts : whether the values are counts of reads; None if the source does not say.
    missing : which values preparation has filled in, if any. Before it, they are NaN.
    library_sizes : each sample's total of reads, if preparation found counts.
    """

    values: Floats
    samples: pd.Index
    genes: pd.Index
    annotations: pd.DataFrame | None = None
    aliases: Aliases = field(default_factory=dict)
    is_counts: bool | None = None
    missing: Mask | None = None
    library_sizes: pd.Series | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, **known: Any) -> Self:
        """From samples × genes, whose values are not copied if they are all of one plain type."""
        is_plain = all(
            isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(table.dtypes)
        )
        values = table.to_numpy() if is_plain else table.to_numpy(float, na_value=np.nan)
        genes = pd.Index([str(gene) for gene in table.columns])
        return cls(values, table.index, genes, is_counts=table.attrs.get(COUNTS), **known)

    def table(self, columns: Ints | slice = slice(None)) -> pd.DataFrame:
        """The values, or some columns of them, with their names."""
        return pd.DataFrame(self.values[:, columns], self.samples, self.genes[columns], copy=False)

    @property
    def missing_shares(self) -> pd.Series | None:
        """The share of each sample's values that were filled in, if that is ever over 1%."""
        if self.missing is None or (shares := self.missing.mean(axis=1)).max() <= 0.01:
            return None
        return pd.Series(shares, self.samples)

    def take(self, rows: Ints | slice) -> Self:
        """Some of the samples."""
        return replace(
            self,
            values=self.values[rows],
            samples=self.samples[rows],
            annotations=None if self.annotations is None else self.annotations.iloc[rows],
            missing=None if self.missing is None else self.missing[rows],
            library_sizes=None if self.library_sizes is None else self.library_sizes.iloc[rows],
        )

    def observed(self, columns: Ints) -> Floats:
        """Some columns of the values, with NaN where one was filled in."""
        values = self.values[:, columns]
        return (
            values if self.missing is None else np.where(self.missing[:, columns], np.nan, values)
        )
