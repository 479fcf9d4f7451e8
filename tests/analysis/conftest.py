import pytest

from heterogene import analyze
from heterogene.simulate.demo import demo_cohort


@pytest.fixture(scope="session")
def cohort():
    return demo_cohort(n_samples=160, n_genes=200)


@pytest.fixture(scope="session")
def training(cohort):
    return cohort.expression[:120]


@pytest.fixture(scope="session")
def new_samples(cohort):
    return cohort.expression[120:]


@pytest.fixture(scope="session")
def result(cohort, training):
    return analyze(training, cohort.clinical, cohort.pathway[:12])
