"""BiRClust's solution path (Figure 1 of its paper)."""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from heterogene.plots import style
from heterogene.plots.grid import panel_grid
from heterogene.plots.style import Spec

if TYPE_CHECKING:
    from collections.abc import Sequence

    from heterogene.clustering import SolutionPath

_PENALTIES = {"fusion": "Fusion penalty λ₂", "gene": "Gene penalty λ₃"}


def solution_path(
    path: "SolutionPath", gene_names: "Sequence[str] | None" = None, n_genes: int = 4
) -> go.Figure:
    """Each starting cluster's centroid as a penalty grows, and the counts of clusters and genes.

    Half of the `n_genes` panels show the strongest genes, and half the weakest. Lines join where
    clusters merge; the dotted line is the fitted penalty. `gene_names` names all columns of X.
    """
    count = len(path.genes)
    shown = [j for j in range(count) if j < (n_genes + 1) // 2 or j >= count - n_genes // 2]
    panels: list[tuple[str, list[Spec]]] = []
    for j in shown:
        name = f"Gene {path.genes[j]}" if gene_names is None else gene_names[path.genes[j]]
        lines = [
            {"y": centroid, "line": {"color": style.PALETTE[k % len(style.PALETTE)], "width": 1.5}}
            for k, centroid in enumerate(path.centres[:, :, j].T)
        ]
        panels.append((f"{style.plain(name)}: centroids", lines))
    for title, counts in (("Clusters", path.n_clusters), ("Selected genes", path.n_genes)):
        panels.append((title, [{"y": counts, "line": {"color": style.INK, "shape": "hv"}}]))
    x_axis = {"title": {"text": _PENALTIES[path.penalty]}}
    figure = panel_grid(
        [
            (
                title,
                [{"type": "scatter", "mode": "lines", "x": path.values} | line for line in lines],
            )
            for title, lines in panels
        ],
        x_axis,
        path.chosen,
    )
    # On the signal genes' scale, a noise gene's centroids show as the flat line that they are.
    reach = 1.05 * (np.abs(path.centres).max() or 1)
    for axis in list(figure.select_yaxes())[: len(shown)]:
        axis.range = [-reach, reach]
    return figure
