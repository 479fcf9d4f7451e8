"""Section 6 of the second paper, on 880 TCGA tumours and the 73 genes of the p53 pathway.

From the checkout: python -m examples.p53_pathway [--out FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import heterogene
from benchmarks.cohorts import expression_path, sample_table
from benchmarks.network_peers import by_elbow, by_silhouette, two_step_kmeans, two_step_mixture
from benchmarks.runner import markdown

COHORT = "tcga_p53_6types"
PAPERS_GENES = ["TNFRSF10A", "TNFRSF10B", "PERP", "SERPINB5"]


def show(title: str, table: pd.DataFrame, digits: int = 2) -> None:
    print(f"## {title}\n\n{markdown(table, digits)}\n")


def listed(values: pd.Series) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in values.items())


def networks_of(result: heterogene.Result) -> dict[str, pd.DataFrame]:
    """The edges of every group and subgroup, by its name."""
    levels = {"group": result.group_edges, "subgroup": result.edges}
    return {
        f"{level} {number}": edges
        for level, table in levels.items()
        for number, edges in table.groupby(level)
    }


def degrees(edges: pd.DataFrame) -> pd.Series:
    return pd.concat([edges.gene_a, edges.gene_b]).value_counts()


def describe_samples(result: heterogene.Result, clinical: pd.DataFrame) -> None:
    patients = result.samples.join(clinical, on="sample")
    nodes = result.tree.query("level == 'subgroup'").set_index("id")
    rows = (
        {
            "group": group,
            "subgroup": subgroup,
            "tumours": len(members),
            "stability": nodes.stability[subgroup],
            "separation": nodes.separation[subgroup],
            "cancer types": listed(members.cancer_type.value_counts()),
            "median age": f"{members.age.median():g}",
            "deaths": int(members.event.sum()),
        }
        for (group, subgroup), members in patients.groupby(["group", "subgroup"])
    )
    show("Groups and subgroups", pd.DataFrame(rows))


def describe_networks(result: heterogene.Result) -> None:
    networks = networks_of(result)
    rows = (
        {"network": name, "edges": len(edges), "median degree": f"{degrees(edges).median():g}"}
        | {"hubs": listed(degrees(edges).head(3))}
        | degrees(edges).reindex(PAPERS_GENES, fill_value=0).to_dict()
        for name, edges in networks.items()
    )
    show("Edges and degrees", pd.DataFrame(rows))

    pairs = {name: set(zip(e.gene_a, e.gene_b, strict=True)) for name, e in networks.items()}
    shared = ({"network": a} | {b: len(pairs[a] & pairs[b]) for b in pairs} for a in pairs)
    show("Shared edges", pd.DataFrame(shared))
    classes = result.edges.drop_duplicates(["gene_a", "gene_b"])["class"].value_counts()
    print(f"Gene pairs by class: {listed(classes)}\n")


def describe_outcomes(result: heterogene.Result) -> None:
    table = result.clinical.assign(p=result.clinical.p_value.map("{:.1g}".format))
    show("Clinical tests", table[["partition", "variable", "test", "n", "p"]])


def describe_expression(result: heterogene.Result) -> None:
    raised = result.markers[result.markers.effect_size > 0]
    rows = (
        {
            "subgroup": k,
            "most raised": listed(genes.set_index("gene").effect_size.nlargest(3).round(1)),
        }
        for k, genes in raised.groupby("cluster")
    )
    show("Expression (effect sizes against the rest)", pd.DataFrame(rows))


def compare_methods(
    result: heterogene.Result, expression: pd.DataFrame, clinical: pd.DataFrame
) -> None:
    X, samples = expression.to_numpy(), result.samples
    published = heterogene.HierarchicalGGM(method="published").fit(X)
    peers = {
        "mixture": two_step_mixture(X, samples.groupby("group").subgroup.nunique().to_list()),
        "k-means, silhouette": two_step_kmeans(X, by_silhouette),
        "k-means, elbow": two_step_kmeans(X, by_elbow),
    }
    partitions = {
        "joint": (samples.group - 1, samples.subgroup - 1),
        "published": (published.group_labels_, published.labels_),
    } | {name: (groups.labels, subgroups.labels) for name, (groups, subgroups) in peers.items()}
    rows = (
        {
            "method": name,
            "groups": ", ".join(map(str, np.bincount(groups))),
            "subgroups": ", ".join(map(str, np.bincount(subgroups))),
            "ARI with joint": adjusted_rand_score(samples.subgroup, subgroups),
            "ARI with cancer type": adjusted_rand_score(clinical.cancer_type, subgroups),
        }
        for name, (groups, subgroups) in partitions.items()
    )
    show("Other methods", pd.DataFrame(rows))

    known = heterogene.HierarchicalGGM().fit(X, subgroups=clinical.cancer_type)
    for name, fitted in {"published": published, "the cancer types as subgroups": known}.items():
        counts = [
            np.count_nonzero(np.triu(level, 1), axis=(1, 2)) for level in fitted.level_precisions_
        ]
        print(f"Edges with {name}: groups {counts[0]}, subgroups {counts[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="also save the result and its report here")
    out = parser.parse_args().out

    expression = heterogene.read_expression(expression_path(COHORT))
    table = sample_table(COHORT)
    # Colon and rectal tumours are nearly one disease.
    clinical = table[["time", "event", "age"]].assign(
        cancer_type=table.label.replace({"COAD": "COADREAD", "READ": "COADREAD"})
    )
    result = heterogene.analyze(expression, clinical, method=None)
    if out:
        result.save(out)

    describe_samples(result, clinical)
    evidence = result.summary["evidence"]["networks"]
    print(f"Two levels against one: p = {evidence['p_value']}, from {evidence['supported_by']}")
    print(*result.summary["warnings"], "", sep="\n")
    describe_networks(result)
    describe_outcomes(result)
    describe_expression(result)
    compare_methods(result, expression, clinical)


if __name__ == "__main__":
    main()
