"""A damaged file gives a valid result or an InputError. `HETEROGENE_FUZZ` sets the rounds."""

import contextlib
import os
import random

import pytest

from heterogene import reading
from heterogene.errors import InputError

from .examples import GCT_12, GCT_13, GEO, HTSEQ, MTX, STAR

ROUNDS = int(os.environ.get("HETEROGENE_FUZZ", 40))
SEEDS = {
    "matrix": "Title\n\ngene\tsymbol\ta\tb\nx\tTP53\t1.5\t4\ny\tMYC\t2\tNA\nz\t\t3e2\t6\n",
    "R": '"a" "b"\n"x" 1 4\n"y" 2 0\n"z" 3 6\n',
    "semicolons": "sample;x;y;age\na;1,5;1.234,5;60\nb;2;3;70\n",
    "GCT 1.2": GCT_12,
    "GCT 1.3": GCT_13,
    "GEO": GEO,
    "HTSeq": HTSEQ.format(1, 2, 3),
    "STAR": STAR.format(1, 2, 3),
    "10x": MTX,
    "CLS": "2 2 1\n# x y\n0 1\n",
    "numeric CLS": "#numeric\n#age\n30 40\n",
    "clinical": "#Id,Age\n#1,1\nPATIENT_ID,age,sex\na,60.5,male\nb,[Not Available],f\n",
    "list": "gene\nTP53\nMYC\n",
}
PIECES = [
    *(bytes([code]) for code in b'\t\n\r,; "#!|.-09e\0\xff'),
    *(
        word.encode()
        for word in ["NA", "inf", "gene", "sample", "1e999", "9" * 30, "²", "٣", "\u00a0"]
    ),
]


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4, 8])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 10, 40, len(data)])
        other = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[other : other + 12]])
        data = data[:start] + piece + data[end:]
    return data


def check_expression(path):
    values = reading.read_expression(path)
    assert values.size
    assert values.index.is_unique
    assert all(isinstance(name, str) and name for name in [*values.index, *values.columns])
    assert values.to_numpy().dtype.kind == "f"


def check_clinical(path):
    clinical = reading.read_clinical(path)
    assert all(clinical.ids)
    assert list(clinical.join(["a", "b"]).table.index) == ["a", "b"]


def check_lists(path):
    for read in (
        reading.read_gene_list,
        reading.read_sample_list,
        reading.read_gene_sets,
        reading.read_gene_map,
    ):
        with contextlib.suppress(InputError):
            assert read(path)


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_files(save, seed):
    save("w\nx\ny\nz\n", "genes.tsv")
    save("a\nb\n", "barcodes.tsv")
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        data = damaged(SEEDS[seed].encode(), rng)
        path = save(data, "matrix.mtx" if seed == "10x" else "data.txt")
        for check in (check_expression, check_clinical, check_lists):
            try:
                check(path)
            except InputError:
                continue
            except Exception as error:
                error.add_note(f"on {data!r}")
                raise
