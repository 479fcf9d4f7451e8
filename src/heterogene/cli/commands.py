"""The commands and their options. The work is imported late, so that `--help` is instant."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from cyclopts import App, Group, Parameter

import heterogene
from heterogene.settings import (
    ClinicalSettings,
    ClusterSettings,
    InputSettings,
    NetworkMethod,
    NetworkSettings,
    NuisanceSettings,
    WorkSettings,
)

app = App(
    name="heterogene",
    help="Find disease subtypes, their genes and their gene networks in omics data.",
    version=lambda: heterogene.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_MAIN = Group.create_ordered("Main options")


def _flattened(title: str) -> Parameter:
    return Parameter(name="*", group=Group.create_ordered(title))


@Parameter(name="*", group=_MAIN, negative=())
@dataclass(frozen=True, kw_only=True)
class Output:
    out: Path
    """Where to write."""
    force: bool = False
    """Replace earlier output there. Other files are never touched."""
    quiet: bool = False
    """Print only errors."""


ClinicalFiles: TypeAlias = Annotated[
    tuple[Path, ...],
    Parameter(group=_MAIN, help="A table of clinical data, joined by sample id. Repeat for more."),
]
NetworkGenes: TypeAlias = Annotated[
    Path | None,
    Parameter(
        group=_MAIN, help="The genes of the networks. By default the strongest signal genes."
    ),
]
Expression: TypeAlias = Annotated[
    Path, Parameter(help="The expression matrix: a file, or a folder of counts.")
]
Reading: TypeAlias = Annotated[InputSettings | None, _flattened("Reading")]
Nuisances: TypeAlias = Annotated[
    NuisanceSettings | None, _flattened("Nuisances"), Parameter(negative=())
]
Clustering: TypeAlias = Annotated[ClusterSettings | None, _flattened("Clustering")]
Networks: TypeAlias = Annotated[NetworkSettings | None, _flattened("Networks")]
Comparison: TypeAlias = Annotated[ClinicalSettings | None, _flattened("Clinical comparison")]
Work: TypeAlias = Annotated[WorkSettings | None, _flattened("Running")]
# Accepted by commands that have no use for them, so that a script can pass them to every command.
UnusedWork: TypeAlias = Annotated[WorkSettings | None, Parameter(name="*", show=False)]
Method: TypeAlias = Annotated[
    NetworkMethod,
    Parameter(group=_MAIN, help="How networks are estimated; published is the paper's method."),
]


def _options(*groups: Any) -> dict[str, Any]:
    return {name: value for group in groups if group for name, value in asdict(group).items()}


@app.command(sort_key=1)
def run(
    expression: Expression,
    /,
    *,
    output: Output,
    clinical: ClinicalFiles = (),
    network_genes: NetworkGenes = None,
    network_method: Method = "joint",
    reading: Reading = None,
    nuisances: Nuisances = None,
    clustering: Clustering = None,
    networks: Networks = None,
    comparison: Comparison = None,
    work: Work = None,
) -> None:
    """Find subtypes, their genes and their networks, compare clinical data, and write a report."""
    from heterogene.cli.actions import analyze_into

    options = _options(reading, nuisances, clustering, networks, comparison, work)
    analyze_into(
        expression,
        clinical,
        network_genes,
        network_method=network_method,
        **vars(output),
        **options,
    )


@app.command(sort_key=2)
def cluster(
    expression: Expression,
    /,
    *,
    output: Output,
    clinical: ClinicalFiles = (),
    reading: Reading = None,
    nuisances: Nuisances = None,
    clustering: Clustering = None,
    comparison: Comparison = None,
    work: Work = None,
) -> None:
    """Find clusters and their signal genes, without networks."""
    from heterogene.cli.actions import analyze_into

    options = _options(reading, nuisances, clustering, comparison, work)
    analyze_into(expression, clinical, None, network_method=None, **vars(output), **options)


@app.command(sort_key=3)
def networks(
    expression: Expression,
    /,
    *,
    output: Output,
    clinical: ClinicalFiles = (),
    network_genes: NetworkGenes = None,
    method: Method = "joint",
    reading: Reading = None,
    nuisances: Nuisances = None,
    networks: Networks = None,
    comparison: Comparison = None,
    work: Work = None,
) -> None:
    """Find groups, subgroups and their gene networks, without clusters."""
    from heterogene.cli.actions import analyze_into

    options = _options(reading, nuisances, networks, comparison, work)
    options |= {"method": None, "network_method": method}
    analyze_into(expression, clinical, network_genes, **vars(output), **options)


@app.command(sort_key=4)
def predict(
    result: Annotated[Path, Parameter(help="A result folder.")],
    expression: Expression,
    /,
    *,
    output: Output,
    clinical: Annotated[
        tuple[Path, ...],
        Parameter(group=_MAIN, help="A table with the columns that the result was adjusted for."),
    ] = (),
    reading: Reading = None,
    work: UnusedWork = None,
) -> None:
    """Assign new samples with a saved result, and write a table like its samples.tsv."""
    from heterogene.cli.actions import predict_into

    predict_into(result, expression, clinical, reading or InputSettings(), **vars(output))


@app.command(sort_key=5)
def inspect(expression: Expression, /, *, reading: Reading = None, work: UnusedWork = None) -> None:
    """Say how a file is read: format, orientation, shape, scale and missing values."""
    from heterogene.cli.actions import describe_file

    describe_file(expression, reading or InputSettings())


@app.command(sort_key=6)
def simulate(
    design: str,
    /,
    *,
    output: Output,
    seed: Annotated[int, Parameter(group=_MAIN)] = 0,
    jobs: Annotated[int, Parameter(show=False)] = -1,
    group_network: Literal["TD", "PL", "NN"] | None = None,
    subgroup_network: Literal["TD", "PL", "NN"] | None = None,
    scale: Literal["unit", "literal"] | None = None,
) -> None:
    """Write a simulated cohort and its truth.

    Parameters
    ----------
    design
        demo; a case of the clustering paper: Ia, Ib, IIa, IIb, IIIa, IIIb; or a design with
        networks: balanced, within_balanced, imbalanced, network_only, one_population, one_level,
        three_levels, skewed.
    seed
        The seed of all randomness.
    group_network
        The groups' networks: tridiagonal, power law, or by default nearest neighbours.
    subgroup_network
        The subgroups' networks, likewise.
    scale
        The scale of the networks: by default unit, which has ones on the diagonal.
    """
    from heterogene.cli.simulation import simulate_into

    options = {"group_network": group_network, "subgroup_network": subgroup_network, "scale": scale}
    given = {name: value for name, value in options.items() if value is not None}
    simulate_into(design, seed, given, **vars(output))


@app.command(sort_key=7)
def demo(
    name: Literal["simulated", "leukemia", "lymphoma"] = "simulated",
    /,
    *,
    output: Output,
    work: Work = None,
) -> None:
    """Try `run` on a cohort with clinical data.

    Parameters
    ----------
    name
        The simulated cohort works offline. The real ones are downloaded once.
    """
    from heterogene.cli.actions import run_demo

    run_demo(name, **vars(output), **_options(work))
