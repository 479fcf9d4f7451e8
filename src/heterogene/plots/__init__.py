"""The report's figures, as Plotly figures of a result, and `save` to write one as SVG."""

from heterogene.plots.clinical import clinical_variable
from heterogene.plots.export import save
from heterogene.plots.genes import heat_map
from heterogene.plots.hierarchy import tree
from heterogene.plots.networks import differing_edges, network, network_layout
from heterogene.plots.outcomes import hazard_ratios, survival
from heterogene.plots.samples import gradient, sample_map
from heterogene.plots.tuning import evidence, solution_path

__all__ = [
    "clinical_variable",
    "differing_edges",
    "evidence",
    "gradient",
    "hazard_ratios",
    "heat_map",
    "network",
    "network_layout",
    "sample_map",
    "save",
    "solution_path",
    "survival",
    "tree",
]
