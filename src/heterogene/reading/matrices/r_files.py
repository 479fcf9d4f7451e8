"""Finds the matrix or the clinical table in an .rds or .RData file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod

import pandas as pd

from heterogene.core.wording import examples, quoted
from heterogene.errors import InputError
from heterogene.reading.matrices.frames import from_frame
from heterogene.reading.matrices.matrix import Details, Matrix, as_text, frame_details
from heterogene.reading.matrices.measures import says_counts
from heterogene.reading.matrices.r_objects import RObject, parse
from heterogene.reading.names import vocabulary
from heterogene.reading.text.files import Options, refusing_damage

_SIGNATURE = re.compile(rb"RD[ABX][23]\n|X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n")
_DEEPEST_LIST = 3
_DOMINANCE = 3


@dataclass(frozen=True)
class _Found:
    """A matrix or data frame, the names that lead to it, and the object that it is an assay of."""

    path: tuple[str, ...]
    content: RObject
    experiment: RObject | None = None

    @property
    def name(self) -> str:
        return "$".join(self.path)


def is_r_file(data: bytes) -> bool:
    return bool(_SIGNATURE.match(data))


def _assays(thing: RObject) -> list[tuple[str, RObject]]:
    """Those of a SummarizedExperiment, of any subclass and age, or of an ExpressionSet."""
    if thing.kind != "S4":
        return []
    if thing["assayData"]:
        return sorted(thing["assayData"].elements, key=lambda assay: assay[0] != "exprs")
    assays = thing["assays"]
    return (assays[".xData"] or assays)["data"]["listData"].elements


def _search(thing: RObject, path: tuple[str, ...] = ()) -> Iterator[_Found]:
    if thing.shape:
        yield _Found(path, thing)
    elif assays := _assays(thing):
        yield from (_Found((*path, name), assay, thing) for name, assay in assays if assay.shape)
    elif len(path) < _DEEPEST_LIST and thing.kind != "ENV":
        for name, element in thing.elements:
            yield from _search(element, (*path, name))


def _named(found: list[_Found], options: Options) -> list[_Found]:
    """Those that the user's option names, if it is set."""
    if not found:
        raise InputError(
            "The R data file holds no matrix, data frame, SummarizedExperiment or ExpressionSet. "
            "In R, save the table alone, with saveRDS."
        )
    named = [one for one in found if options.sheet in (None, one.name, *one.path)]
    if not named:
        names = examples((one.name for one in found), 20)
        raise InputError(f"There is no table {quoted(options.sheet)}. The file has {names}.")
    return named


def _only(found: list[_Found], options: Options) -> _Found:
    if len(found) > 1:
        names, option = examples((one.name for one in found), 20), options.sheet_option
        fix = f"Name one with {option}." if option else "In R, save one alone, with saveRDS."
        raise InputError(f"The R data file holds several tables: {names}. {fix}")
    return found[0]


def _is_counts(found: _Found) -> bool:
    return bool(found.path) and found.path[-1] in vocabulary.COUNTS


def _size(thing: RObject) -> int:
    """The number of values, without a data frame's words."""
    if not thing.is_frame or thing.kind == "S4":
        return prod(thing.shape)
    is_numeric = [part.kind in ("INT", "REAL") and not part.classes for _, part in thing.elements]
    return thing.shape[0] * sum(is_numeric)


def _main_matrix(found: list[_Found], options: Options) -> _Found:
    """The largest. Among several of like size, the counts, or else an experiment's first assay."""
    most = max(_size(one.content) for one in found)
    large = [one for one in found if _DOMINANCE * _size(one.content) >= most]
    large = [one for one in large if _is_counts(one)] or large
    large = [one for one in large if one.path[-1:] == ("E",)] or large  # limma's EList
    first = large[0].experiment
    is_one_experiment = first and all(one.experiment is first for one in large)
    return large[0] if is_one_experiment else _only(large, options)


def _samples(experiment: RObject) -> RObject:
    return experiment["colData"] or experiment["phenoData"]["data"]


def _annotated_assay(matrix: Matrix, experiment: RObject) -> Matrix:
    """An assay need not have names: those of its experiment count."""
    ranges = experiment["rowRanges"]
    names = experiment["NAMES"] or (ranges["partitioning"] or ranges["ranges"])["NAMES"]
    genes = (ranges or experiment)["elementMetadata"] or experiment["featureData"]["data"]
    samples = _samples(experiment).table()
    is_named = not isinstance(samples.index, pd.RangeIndex)
    return replace(
        matrix,
        row_ids=as_text(names.vector()) if names else matrix.row_ids,
        column_ids=as_text(samples.index) if is_named else matrix.column_ids,
        format=f"R {experiment.classes[0]}",
        samples_in="columns",
        row_details=frame_details(genes.table()) if genes else {},
        column_details=frame_details(samples),
    )


def _details(matrix: Matrix, frames: list[RObject]) -> Details:
    """The columns of those `frames` that describe the rows of `matrix`, as in a DGEList."""
    ids, details = matrix.row_ids, dict(matrix.row_details)
    for table in (frame.table() for frame in frames if frame.shape[0] == len(ids)):
        table = table.set_axis(as_text(table.index))
        has_values = table.columns.isin(matrix.column_ids).any()
        if table.index.is_unique and set(table.index) == set(ids) and not has_values:
            details |= frame_details(table.loc[ids])
    return details


def read_r_matrix(data: bytes, options: Options) -> Matrix:
    # The library raises errors of every type for a damaged file.
    with refusing_damage("R data file", Exception):
        found = list(_search(parse(data)))
        main = _main_matrix(_named(found, options), options)
        kind = "R data frame" if main.content.is_frame else "R matrix"
        matrix = from_frame(main.content.table(), options.decimal, kind)
        if main.experiment:
            matrix = _annotated_assay(matrix, main.experiment)
        else:
            frames = [one.content for one in found if one.content.is_frame]
            rows, columns = _details(matrix, frames), _details(matrix.transposed(), frames)
            matrix = replace(matrix, row_details=rows, column_details=columns)
    if len(found) > 1:
        others = examples(one.name for one in found if one is not main)
        matrix = matrix.noting(f"Read {quoted(main.name)}. --sheet chooses another: {others}.")
    return replace(matrix, is_counts=says_counts(main.path[-1]) if main.path else None)


def read_r_table(data: bytes, options: Options) -> pd.DataFrame:
    """A data frame, or an experiment's table of samples, with the row names as its index."""
    with refusing_damage("R data file", Exception):
        experiments: dict[tuple[str, ...], _Found] = {}
        found = []
        for one in _search(parse(data)):
            if one.experiment:
                experiments[one.path[:-1]] = _Found(one.path[:-1], _samples(one.experiment))
            else:
                found.append(one)
        found = _named([*experiments.values(), *found], options)
        frames = [one for one in found if one.content.is_frame] or found
        # An expression matrix has no words, or only its ids.
        wordy = [one for one in frames if _has_annotations(one.content.table())]
        return _only(wordy or frames, options).content.table()


def _has_annotations(table: pd.DataFrame) -> bool:
    words = table.select_dtypes(exclude="number").columns
    return any(name not in vocabulary.GENE_ALIAS for name in map(str, words))
