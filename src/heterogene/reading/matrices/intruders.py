"""Finds the numbers in a table that are not measurements, where no known name gives them away.

Each rule needs the layout and the values to agree, since either alone could lose a real sample.
Here samples are rows.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress, takewhile

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats, Mask, spread
from heterogene.reading.names.vocabulary import plain, shape

_PROBED_GENES, _PROBED_SAMPLES = 1000, 40
_FEWEST_GENES = 20
_MOST_FAMILIES = 4
_SLIGHT = 8
_STRAND = re.compile("(?i)fwd|forward|rev|sense|strand")
# Samples share a profile when their ranks of the genes correlate this well with the usual ranks.
_SHARED_PROFILE = 0.6
# The Kolmogorov-Smirnov distance from the samples' values, with and without a shared profile.
_FAR, _APART = 0.4, 0.95
_STATISTIC = re.compile(
    r"(?i)(?<![a-z])(mean|avg|average|median|sum|sd|stdev|std|sem?|cv)(?![a-z])"
)
# Among small whole numbers, a mean must also be this much nearer than its members' spread.
_NEAR = 0.2
_MOST_AVERAGED = 500


def _probe(values: Floats, samples: Sequence[int]) -> Floats:
    genes = spread(range(values.shape[1]), _PROBED_GENES)
    return values[np.ix_(spread(samples, _PROBED_SAMPLES), genes)]


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _distance(first: Floats, second: Floats) -> float:
    first, second = np.sort(_finite(first)), np.sort(_finite(second))
    if not (len(first) and len(second)):
        return 0.0
    cuts = np.concatenate([first, second])
    below = [np.searchsorted(side, cuts, "right") / len(side) for side in (first, second)]
    return float(np.abs(below[0] - below[1]).max())


def _is_foreign(rows: Floats, samples: Floats) -> bool:
    """Whether `rows` agree with `samples` neither in their values nor in which genes are high."""
    ranks = pd.DataFrame(np.vstack([samples, rows]).T).rank(pct=True)
    profile = ranks.iloc[:, : len(samples)].median(axis=1)
    agreement = np.nan_to_num(ranks.assign(profile=profile).corr()["profile"].to_numpy()[:-1])
    usual, own = np.median(agreement[: len(samples)]), np.median(agreement[len(samples) :])
    # A few samples agree with their own median by chance.
    if usual > max(_SHARED_PROFILE, 1.25 / np.sqrt(len(samples))):
        return bool(own < usual / 3 and _distance(rows, samples) > _FAR)
    return _distance(rows, samples) > _APART


def _at_the_ends(count: int, is_odd: Callable[[int], bool]) -> list[int]:
    leading = list(takewhile(is_odd, range(count)))
    return leading + sorted(takewhile(is_odd, range(count - 1, len(leading), -1)))


def gene_annotations(values: Floats, ids: Sequence[str]) -> list[int]:
    """The rows before and after the samples that are neither named nor valued like them."""
    shapes = [shape(name) for name in ids]
    repeats = Counter(shapes)
    alike = [at for at, shape in enumerate(shapes) if repeats[shape] > 1]
    reference = alike if len(alike) > 2 else range(len(ids))

    def is_odd(at: int) -> bool:
        row, others = _probe(values, [at]), _probe(values, [one for one in reference if one != at])
        # A library that failed is mostly zeros, and log ratios differ widely between real samples.
        is_failed = 2 * np.count_nonzero(np.abs(row) > 0) <= row.size
        are_ratios = (row < 0).any() and (others < 0).any()
        return not (is_failed or are_ratios) and _is_foreign(row, others)

    if len(ids) < 4 or values.shape[1] < _FEWEST_GENES:
        return []
    if 2 * len(alike) > len(ids):
        return list(filter(is_odd, _at_the_ends(len(ids), lambda at: repeats[shapes[at]] == 1)))
    odd = _at_the_ends(len(ids), lambda at: repeats[shapes[at]] == 1 and is_odd(at))
    return odd if len(odd) < len(ids) - 1 else []


def _named_statistics(ids: Sequence[str]) -> list[int]:
    """The rows named like `A_sd`, beside replicates named like `A1` and `A2`."""
    groups = {at: plain(_STATISTIC.sub("", name)) for at, name in enumerate(ids)}
    marked = {at for at, name in enumerate(ids) if _STATISTIC.search(name)}
    others = [group for at, group in groups.items() if at not in marked]
    return [at for at in sorted(marked) if sum(one.startswith(groups[at]) for one in others) > 1]


def _last_digit(rows: Floats) -> float:
    """The unit to which the coarsest of `rows` is rounded."""
    places = (at for at in range(7) if (rows.round(at) == rows).all(axis=1).any())
    return 10.0 ** -next(places, np.inf)


def _means_of_others(probe: Floats) -> Mask:
    """Regressing each row on the rest gives its likely members, whose mean must then be the row."""
    probe = probe[:, (np.abs(probe) < 1e100).all(axis=0)]
    if probe.shape[1] < max(_FEWEST_GENES, len(probe)) or np.abs(probe).max() < 1e-100:
        return np.zeros(len(probe), bool)
    products = probe @ probe.T
    weights = -np.linalg.inv(products + 1e-12 * products.max() * np.eye(len(probe)))
    members = weights > np.maximum(weights.max(axis=1, keepdims=True) / 2, 0)
    shares = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    means = shares @ probe
    misfit, variance = np.abs(probe - means), shares @ probe**2 - (1 + 1e-9) * means**2
    is_exact = (misfit <= _last_digit(probe) + 1e-4 * np.abs(means)).mean(axis=1) > 0.99
    near = np.count_nonzero(misfit**2 < _NEAR**2 * variance, axis=1)
    return np.asarray(is_exact & (2 * near > np.maximum((variance > 0).sum(axis=1), _FEWEST_GENES)))


def group_summaries(values: Floats, ids: Sequence[str]) -> list[int]:
    """The rows that are computed from several others, such as the mean of replicates."""
    named = _named_statistics(ids)
    rest = sorted(set(range(len(ids))) - set(named))
    if not 2 < len(rest) <= _MOST_AVERAGED:
        return named
    genes = spread(range(values.shape[1]), 3 * _PROBED_GENES)
    means = list(compress(rest, _means_of_others(values[np.ix_(rest, genes)].astype(float))))
    # If most rows are means of others, the values were smoothed.
    return named + means if 2 * len(means) < len(rest) else named


def _families(ids: Sequence[str]) -> list[dict[str, int]]:
    """The rows by the word that ends or starts their id, if each word has the same samples."""
    for pattern in (
        r"(?P<sample>.+)[\W_](?P<word>[^\W\d_]+)",
        r"(?P<word>[^\W\d_]+)[\W_](?P<sample>.+)",
    ):
        families: dict[str, dict[str, int]] = {}
        for at, name in enumerate(ids):
            parts = re.fullmatch(pattern, name) or {"word": "", "sample": name}
            families.setdefault(parts["word"], {})[parts["sample"]] = at
        first, *others = families.values()
        is_grid = len(first) > 1 and all(family.keys() == first.keys() for family in others)
        if (
            is_grid
            and 1 < len(families) <= _MOST_FAMILIES
            and len(first) * len(families) == len(ids)
        ):
            return [first, *others]
    return []


def _accompanies(other: Floats, main: Floats, are_strands: bool) -> bool:
    """Whether `other` holds p-values, or the few reads of the wrong strand, beside `main`."""
    theirs, ours = _finite(other), _finite(main)
    if not (len(theirs) and len(ours)) or theirs.min() < 0:
        return False
    if theirs.max() <= 1 and (theirs % 1).any() and np.mean((ours < 0) | (ours > 1)) > 1 / 4:
        return True
    is_slight = ours.min() >= 0 and theirs.any() and _SLIGHT * theirs.mean() < ours.mean()
    return bool(is_slight) and (are_strands or _is_foreign(other, main))


def main_family(values: Floats, ids: Sequence[str]) -> dict[str, int]:
    """The row of each sample, if the others are named after it and hold something else."""
    families = _families(ids) if ids and values.shape[1] >= _FEWEST_GENES else []
    probes = [_probe(values, list(family.values())) for family in families]
    are_strands = bool(families) and all(map(_STRAND.search, ids))
    for family, main in zip(families, probes, strict=True):
        if all(_accompanies(other, main, are_strands) for other in probes if other is not main):
            return family
    return {}


def _is_word(name: str) -> bool:
    return name != name.upper() and not any(map(str.isdigit, name))


def _is_whole(values: Floats) -> bool:
    filled = values[values != 0]
    return bool(np.count_nonzero(filled % 1) <= len(filled) / 10)


def sample_annotations(values: Floats, ids: Sequence[str]) -> list[int]:
    """The columns before and after the genes that are neither named nor valued like them."""
    words = _at_the_ends(len(ids), lambda at: _is_word(ids[at]))
    if not words or len(values) < 4:
        return []
    genes = spread(sorted(set(range(len(ids))) - set(words)), _PROBED_GENES)
    if len(genes) < _FEWEST_GENES or 20 * sum(_is_word(ids[at]) for at in genes) > len(genes):
        return []
    usual = _finite(values[np.ix_(spread(range(len(values)), _PROBED_SAMPLES), genes)])

    def is_odd(column: Floats) -> bool:
        if not (column.any() and len(usual)):
            return False
        is_outside = not usual.min() <= np.median(column) <= usual.max()
        return is_outside or _is_whole(column) != _is_whole(usual)

    return [at for at in words if is_odd(_finite(values[:, at]))]
