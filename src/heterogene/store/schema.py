"""What a saved model and saved findings hold. The keywords are the format: they must not change.

If an attribute is renamed, name it in a pair beside its field. An array with the dimension `genes`
follows the preparation's list of them.
"""

from heterogene.assignment.model import Model
from heterogene.assignment.profiles import Profiles
from heterogene.classifier import Division, TreeClassifier
from heterogene.clustering import NearestCentre, SubtypeClassifier
from heterogene.findings import Findings
from heterogene.networks.classifier import NetworkClassifier
from heterogene.preparation.adjustment import BatchAdjustment, TrendAdjustment
from heterogene.preparation.library_size import LibrarySize
from heterogene.preparation.replay import Preparation
from heterogene.preparation.scale_check import UsualScale
from heterogene.preparation.steps import FillMissing, Logarithm, Unlog
from heterogene.store.fields import (
    Genes,
    Labels,
    Many,
    Numbers,
    OneOf,
    Optional,
    Plain,
    Record,
    Table,
)

_STEP = OneOf(
    unlog=Record(Unlog, base=Numbers(lowest=2)),
    library_size=Record(
        LibrarySize,
        shares=Numbers("genes"),
        pools=Labels("genes", lowest=-1),
        target=Numbers(lowest=0),
    ),
    logarithm=Record(
        Logarithm,
        offset=Optional(Numbers(lowest=0)),
        floor=Optional(Numbers()),
        ceiling=Optional(Numbers()),
    ),
    fill_missing=Record(FillMissing, means=Numbers("genes")),
    batch=Record(
        BatchAdjustment,
        column=Plain(str),
        batches=Many(Plain(str)),
        effect_of=Labels("batches", lowest=-1),
        factors=Numbers("effects genes", lowest=0),
        shifts=Numbers("effects genes"),
    ),
    trend=Record(TrendAdjustment, column=Plain(str), centre=Numbers(), slopes=Numbers("genes")),
)
_NETWORK = Record(
    NetworkClassifier.from_arrays,
    NetworkClassifier.to_arrays,
    genes=Genes("panel"),
    weights=Numbers("subgroups", lowest=0),
    means=Numbers("subgroups panel"),
    tree=Labels("levels subgroups", lowest=0),
    networks=Numbers("nodes panel panel"),
    knots=Optional(Numbers("panel knots")),
    knot_values=Optional(Numbers("panel knots")),
)
_CLASSIFIER = OneOf(
    network=_NETWORK,
    nearest_centre=Record(
        NearestCentre,
        genes=Genes("selected"),
        offset=Numbers("selected"),
        scale=Numbers("selected", lowest=0),
        centres=Numbers("centres selected"),
        variance=Numbers(lowest=0),
        correlation=Plain(bool),
        cluster_of=Optional(Labels("centres", lowest=0)),
    ),
    subtypes=Record(
        SubtypeClassifier,
        genes=Genes("selected"),
        offset=Numbers("selected"),
        loadings=Numbers("selected components"),
        weights=Numbers("children", lowest=0),
        means=Numbers("children components"),
        scales=Numbers("children components components"),
        degrees_of_freedom=Numbers(lowest=0),
        correlation=Plain(bool),
    ),
)
MODEL = Record(
    Model,
    preparation=Record(
        Preparation,
        genes=Many(Plain(str)),
        aliases=Plain(dict),
        values_were=("kind", Plain(str)),
        transform=Plain(str),
        steps=Many(_STEP),
        usual_scale=Record(
            UsualScale,
            means=Numbers("genes"),
            variances=Numbers("genes", lowest=0),
            bounds=Numbers("2 3"),
        ),
        tumours_only=Plain(bool),
    ),
    profiles=Record(
        Profiles,
        centres=Numbers("subtypes genes"),
        genes=Genes("strongest"),
        variances=Numbers("strongest", lowest=0),
        limits=Numbers("subtypes", lowest=0),
    ),
    classifier=Optional(
        Record(
            TreeClassifier,
            divisions=Many(Record(Division, leaf=Plain(int), classifier=_CLASSIFIER)),
            levels=Many(Plain(str)),
            nodes=Labels("tree_levels leaves", lowest=0),
        )
    ),
    network=Optional(_NETWORK),
)
FINDINGS = Record(
    Findings,
    summary=Plain(dict),
    samples=Table(["sample", "flag"], rows="samples"),
    genes=Table(["gene", "selected", "score", "in_network"]),
    tree=Optional(Table(["level", "id", "parent", "name", "n", "stability", "separation"])),
    gradients=Optional(Table(["sample"])),
    evidence=Optional(Table(["k"])),
    partitions=Optional(Table(["sample"], rows="samples")),
    embedding=Optional(Table(["sample"], rows="samples")),
    expression=Optional(Table(rows="samples")),
    edges=Optional(Table(["subgroup", "gene_a", "gene_b", "partial_correlation"])),
    group_edges=Optional(Table(["group", "gene_a", "gene_b", "partial_correlation"])),
    annotations=Optional(Table(rows="samples")),
    clinical=Optional(Table(["partition", "variable", "test", "p_value", "q_value"])),
    survival_curves=Optional(Table(["endpoint", "partition", "level", "time", "survival"])),
    hazard_ratios=Optional(Table(["endpoint", "partition", "level", "hazard_ratio"])),
    clinical_variables=Optional(Table(["variable", "kind"])),
    markers=Optional(Table(["cluster", "gene", "direction", "effect_size"])),
    enrichment=Optional(Table(["cluster", "gene_set", "q_value"])),
)
