"""Chooses among several columns for each sample, such as its counts, its TPM and a p-value."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from heterogene.core.wording import examples, quoted
from heterogene.reading.matrices.matrix import Matrix
from heterogene.reading.names import vocabulary
from heterogene.reading.names.vocabulary import plain

STAR_COUNTS = "STAR counts"
STRANDS = ("unstranded", "forward", "reverse")
# An unstranded library has half of its reads on each strand, and a stranded one nine in ten.
_STRANDED_SHARE = 0.8

# In these phrases, a space stands for any punctuation or none.
_PROTEOMIC = "(max)?lfq( intensity)?|reporter intensity corrected"
_P_VALUE = "(detection |det )?p val(ue)?s?|detection( p| score| call)?"
_UNNAMED = ""
# The best comes first: counts keep their depth, which preparation corrects for.
_WANTED = (
    _PROTEOMIC,
    "((raw|read|expected|est|estimated) )*(counts?|reads)|num reads|unstrand(ed)?",
    "raw",
    _UNNAMED,
    "tpm( unstrand(ed)?)?",
    "normali[sz]ed( counts?)?|([fr]pkm|cpm|rpm)( uq)?( unstrand(ed)?)?",
    "reads per million mirna mapped|scaled estimate",
    "(avg )?beta( values?)?",
    "(avg )?signal|(reporter )?intensity|abundances?|expr(ession|s)?|values?",
    "ibaq|mean",
)
_NOT_COUNTS = (
    f"{_PROTEOMIC}|(reporter )?intensity|ibaq|(avg )?signal"
    "|(tpm|[fr]pkm|cpm|rpm)( uq)?( unstrand(ed)?)?|reads per million mirna mapped"
)
_OTHER = (
    "(abs |present )?calls?|flags?|(bead )?std(ev|err)?|(avg )?nbeads|z scores?|(eff )?length"
    "|stranded (first|second)|forward|reverse|fwd|rev|(un)?methylated (signal|intensity)"
    "|(m(in|ax)|background) signal|(log(2|10)?|vst|rlog) (counts?|tpm|[fr]pkm|cpm|intensity)"
    "|((razor )?unique )?peptides|(ms ms|spectral|reporter intensity) count|identification type"
    "|transcript id|cross mapped|log(2|10)|vst|rlog|sd|norm"
)


def _phrases(*patterns: str) -> str:
    return "|".join(filter(None, patterns)).replace(" ", r"[\W_]*")


def _is(pattern: str, label: str) -> bool:
    return bool(re.fullmatch(pattern.replace(" ", ""), plain(label)))


_ANY = _phrases(*_WANTED, _P_VALUE, _OTHER)
_MENTION = rf"(^|[\W_])({_ANY})([\W_]|$)"
_LABEL = re.compile(rf"(?i)[(\[]?(?:{_ANY})[)\]]?")
_GAP = re.compile(r"[\W_]+")


def says_counts(label: str) -> bool | None:
    """Whether values under this label are counts of reads, if it tells."""
    if label in vocabulary.COUNTS:
        return True
    return False if _is(_NOT_COUNTS, label) else None


@dataclass(frozen=True)
class Measure:
    """`samples` names the columns to keep. Those in `rest` hold the samples' `other` measures."""

    label: str
    samples: dict[int, str]
    rest: set[int]
    other: list[str]

    def applied(self, matrix: Matrix, columns: Sequence[int]) -> Matrix:
        """`matrix`, which has the `columns` of the table, with what their label tells."""
        matrix = replace(
            matrix,
            column_ids=[self.samples[at] for at in columns],
            is_counts=matrix.is_counts or says_counts(self.label),
        )
        if self.other:
            taken = quoted(self.label) if self.label else "the one under its name"
            matrix = matrix.noting(
                f"Each sample has several columns. Read {taken}, and left out "
                f"{examples(self.other, 8)}."
            )
        if _is(f"{_PROTEOMIC}|(reporter )?intensity|ibaq", self.label):
            values = np.where(matrix.values == 0, np.nan, matrix.values)
            return replace(matrix, values=values).noting("An intensity of 0 is a missing value.")
        return matrix


def _split(name: str, label_first: bool) -> tuple[str, str]:
    """The longest label at one end of `name`, and the sample's name at the other."""
    if _LABEL.fullmatch(name):
        return name, ""
    gaps = list(_GAP.finditer(name))
    for gap in reversed(gaps) if label_first else gaps:
        before, after = name[: gap.start()], name[gap.end() :]
        label, sample = (before, after) if label_first else (after, before)
        if _LABEL.fullmatch(label):
            return label.rstrip(")]"), sample
    return _UNNAMED, name


def _choose(
    names: Sequence[str], labelled: list[int], ignored: Collection[int], label_first: bool
) -> Measure | None:
    families: dict[str, dict[int, str]] = defaultdict(dict)
    parts = {at: _split(names[at], label_first) for at in labelled}
    present = set(parts.values())
    for at, name in enumerate(names):
        label, sample = parts.get(at, (_UNNAMED, name))
        # `norm` is normal tissue, unless the sample is also there without it.
        if sample[-4:].lower() == "norm" and (label, sample[:-5]) in present:
            label, sample = f"normalised {label}", sample[:-5]
        families[label][at] = sample
    everyone = {label: set(family.values()) - {""} for label, family in families.items()}
    p_values = [label for label in families if _is(_P_VALUE, label) and len(families[label]) > 1]
    numeric = {at for at in range(len(names)) if at not in ignored}
    for label in (label for wanted in _WANTED for label in families if _is(wanted, label)):
        samples = {at: name for at, name in families[label].items() if name and at in numeric}
        own = set(samples.values())
        twins = [other for other in families if 2 * len(own & everyone[other]) > len(own)]
        twins = [twin for twin in twins if label or twin.lower() != "norm"]
        other = [other for other in dict.fromkeys(twins + p_values) if other != label]
        rest = {at for family in other if family for at in families[family]}
        if not samples or any(everyone[twin] > own for twin in twins if twin):
            continue
        if label and samples.keys() == numeric and not other:
            return Measure(label, {at: names[at] for at in samples}, set(), [])
        if not label:
            # Any column without a label may be a sample, and so may one with another label.
            samples = {at: names[at] for at in numeric - rest}
        unexplained = len(numeric - rest - samples.keys())
        is_most = unexplained < len(rest) + len(samples) and 2 * len(rest or own) >= len(samples)
        if (other and is_most) or _is(_PROTEOMIC, label):
            return Measure(
                label, samples, rest, [name or "those without a label" for name in other]
            )
    return None


def choose_measure(names: Sequence[str], ignored: Collection[int] = ()) -> Measure | None:
    """The columns to read, if `names` are those of samples, each with a label of what it holds.

    It takes two known labels for the same samples, so `P1_alpha` and `P1_beta` stay two samples.
    The columns in `ignored` hold no numbers.
    """
    labelled = vocabulary.search(_MENTION, names)
    if not labelled:
        return None
    choices = [_choose(names, labelled, ignored, label_first) for label_first in (False, True)]
    return max(filter(None, choices), key=lambda choice: len(choice.rest), default=None)


def with_one_measure(matrix: Matrix) -> Matrix:
    measure = choose_measure(matrix.column_ids)
    if not measure:
        return matrix
    columns = sorted(measure.samples)
    return measure.applied(matrix.with_columns(columns), columns)


def with_one_strand(matrix: Matrix) -> Matrix:
    """Of STAR's three columns for each sample, the one that suits all the libraries."""
    genes = np.ones(len(matrix.row_ids), dtype=bool)
    genes[vocabulary.SUMMARY.among(matrix.row_ids)] = False
    totals = np.nansum(matrix.values, axis=0, where=genes[:, None]).reshape(-1, len(STRANDS))
    most = np.maximum(totals[:, 0], totals[:, 1] + totals[:, 2])[:, None]
    suits = totals[:, 1:] >= _STRANDED_SHARE * most
    strand = next((at for at in (1, 2) if suits[:, at - 1].all() and most.any()), 0)
    matrix = matrix.with_columns(range(strand, len(matrix.column_ids), len(STRANDS)))
    if not strand and suits[most[:, 0] > 0].any():
        return matrix.warning(
            "The libraries differ in strandedness, which is a batch effect. Read STAR's "
            "unstranded counts of all."
        )
    return matrix.noting(f"Read STAR's {STRANDS[strand]} counts, which suit the libraries.")
