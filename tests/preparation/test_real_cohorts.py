import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.cohorts import expression_path
from heterogene import SubtypeFinder
from heterogene.preparation import describe_scale, prepare
from heterogene.reading import read_expression

pytestmark = pytest.mark.usefixtures("real_data")


def cohort(name):
    return read_expression(expression_path(name))


def subtypes(values):
    return SubtypeFinder().fit(prepare(values).values).labels_


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("golub_raw", "unlogged intensities with negative values"),
        ("desouto_armstrong_2002_v2", "unlogged intensities or"),
        ("tcga_counts_4types", "counts"),
        ("nci60", "already"),
        ("pbmc68k_reduced", "already"),
        ("tcga_p53_6types", "already"),
    ],
)
def test_scale(name, kind):
    assert describe_scale(cohort(name)).startswith(kind)


def test_raw_intensities_find_the_subtypes_of_the_published_preparation():
    assert adjusted_rand_score(subtypes(cohort("golub_raw")), subtypes(cohort("leukemia"))) > 0.85


def test_counts_find_the_subtypes_of_their_log_cpm():
    counts = cohort("tcga_counts_4types")
    logged = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)
    assert adjusted_rand_score(subtypes(counts), subtypes(logged)) > 0.98
