"""The report's figures, as Plotly figures of a result, and `save` to write one as SVG."""

from heterogene.plots.clinical import clinical_variable
from heterogene.plots.export import save
from heterogene.plots.genes import heat_map
from heterogene.plots.hierarchy import tree
from heterogene.plots.layout import network_layout
from heterogene.plots.networks import differing_edges, network
from heterogene.plots.outcomes import hazard_ratios, survival
from heterogene.plots.path import solution_path
from heterogene.plots.samples import sample_map
from heterogene.plots.support import evidence

__all__ = [
    "clinical_variable",
    "differing_edges",
    "evidence",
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
