"""Brings a document of each earlier format to the next one."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from heterogene.store.fields import Damage

Document: TypeAlias = dict[str, Any]


def _steps_from_1(preparation: Document) -> list[Document]:
    scale, steps = preparation["scale"], []
    if scale["logged_base"] is not None:
        steps.append({"kind": "unlog", "base": scale["logged_base"]})
    if scale["per_million"]:
        # Format 1 divided counts by their total, which is what one pool of all genes does.
        shares = preparation["shares"]
        pools = np.zeros(len(shares), np.int64)
        steps.append({"kind": "library_size", "shares": shares, "pools": pools, "target": 1e6})
    bounds = {"floor": scale["floor"], "ceiling": scale["ceiling"]}
    return [
        *steps,
        {"kind": "logarithm", "offset": scale["offset"] if scale["take_log"] else None, **bounds},
        {"kind": "fill_missing", "means": preparation["means"]},
    ]


def _model_from_1(old: Document) -> Document:
    preparation, scale = old["preparation"], old["preparation"]["scale"]
    genes = np.array(preparation["genes"], dtype=object)

    def named(fields: Document, columns: Any) -> Document:
        if not np.isin(columns, np.arange(len(genes))).all():
            raise Damage("refers to genes that it does not list")
        return fields | {"genes": genes[columns].tolist()}

    classifier, network = old.get("classifier"), old.get("network")
    if classifier:
        fields = classifier["fields"]
        only = {
            "leaf": 0,
            "classifier": {"kind": classifier["kind"]} | named(fields, fields["genes"]),
        }
        nodes = np.arange(len(old["profiles"]["centres"]))[None]
        classifier = {"divisions": [only], "levels": ["cluster"], "nodes": nodes}
    if network:
        names = network["fields"]["genes"].tolist()
        network = {"knots": None, "knot_values": None} | named(network["fields"], network["genes"])
        if network["genes"] != names:
            raise Damage("has the arrays of another run")
    logged = "log2" if scale["take_log"] else "none"
    return {
        "preparation": {
            "genes": preparation["genes"],
            "aliases": {gene: others for gene, *others in old["aliases"]},
            "values_were": scale["kind"],
            "transform": "counts" if scale["per_million"] else logged,
            "steps": _steps_from_1(preparation),
            "usual_scale": {
                "means": preparation["means"],
                "variances": preparation["variances"],
                "bounds": preparation["usual_range"],
            },
            "tumours_only": False,
        },
        "profiles": named(old["profiles"], old["profiles"]["genes"]),
        "classifier": classifier,
        "network": network,
    }


# For each document, the step from format 1 to 2 comes first.
MIGRATIONS: dict[str, list[Callable[[Document], Document]]] = {
    "model": [_model_from_1],
    "findings": [lambda old: old["findings"] | {"tree": None, "gradients": None}],
}
