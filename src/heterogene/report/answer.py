"""The answer in plain words, with which the page opens."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heterogene.clinical.endpoints import NOT_COMPARED
from heterogene.core.wording import counted
from heterogene.description.gradients import gradient_column
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.networks import differing
from heterogene.plots.samples import UNSURE_BELOW
from heterogene.preparation.fitting import NORMAL_TISSUE
from heterogene.report.blocks import SIGNIFICANT, listed, numbered
from heterogene.subtypes import CLUSTER, LEVELS, OK, OUTLIER, Level

STABLE = 0.75
_FEW_SAMPLES, _FEW_EVENTS = 60, 10
_UNTESTED = "It does not test whether there are subtypes at all; the default method does."


@dataclass(frozen=True)
class Answer:
    headline: str
    certainty: str
    """How sure the headline is, in a sentence or two."""
    points: dict[str, str]
    """The other findings, by topic."""


def given_levels(findings: Findings) -> list[str]:
    """The levels that the clinical table gave, in the plural."""
    options = (f"{level.name}s" for level in findings.subtypes.levels)
    return [name for name in options if findings.summary["settings"].get(name)]


def stands_apart(findings: Findings) -> bool:
    """Whether the groups and subgroups were found apart from the clusters, as in format 1."""
    return sum(level.parent is None for level in findings.subtypes.levels) > 1


def clustering_method(findings: Findings) -> str | None:
    """The `--method` that made the clusters; None if the user or the network model did."""
    settings = findings.summary["settings"]
    overruled = settings.get("subgroups") or settings["network_method"] == "published"
    is_used = stands_apart(findings) or (CLUSTER in findings.subtypes and not overruled)
    return settings["method"] if is_used else None


def graded_parts(findings: Findings, level: Level) -> list[list[int]]:
    """The sets of a level's nodes, from 1, that no gap parts."""
    if findings.gradients is None:
        return []
    tree, parts = findings.subtypes, np.zeros(1, int)
    for each in tree.levels[: tree.levels.index(level) + 1]:
        own = parts.max() + 1 + np.arange(each.n_nodes)
        parts = np.where(
            False if each.distinct is None else each.distinct, own, parts[tree.parents(each)]
        )
    sets = [(np.flatnonzero(parts == part) + 1).tolist() for part in dict.fromkeys(parts)]
    return [nodes for nodes in sets if len(nodes) > 1]


def survival_caution(findings: Findings, level: Level) -> str:
    if not (parts := graded_parts(findings, level)):
        return ""
    among = ", or between ".join(numbered(level.name, nodes) for nodes in parts)
    return f"A difference between {among} is one along a gradient, not between subtypes."


def gradient_genes(findings: Findings, level: str, node: int, count: int) -> list[pd.Series]:
    """The correlations of the genes that are highest at a gradient's start, and at its end."""
    follows = findings.genes.set_index("gene")[gradient_column(level, node)]
    return [side[side > 0].nlargest(count) for side in (-follows, follows)]


def _no_subtypes(findings: Findings) -> tuple[str, str]:
    summary = findings.summary
    samples, p_value = counted(summary["n_samples"], "sample"), summary["evidence"]["p_value"]
    if summary["settings"].get("k"):
        return f"One cluster of {samples}, as requested", "The data were not allowed to choose."
    if clustering_method(findings) is None:
        return (
            f"No evidence of subgroups in {samples}",
            "One network fits the cohort best. That does not rule out rare or subtle subgroups.",
        )
    if p_value is None:
        return f"One cluster of {samples}", f"The method found no division. {_UNTESTED}"
    if p_value < SIGNIFICANT:
        return (
            f"No clear subtypes in {samples}",
            "No division came back under resampling, though the samples are not quite one "
            "population. A gradient or a few outlying samples can do that.",
        )
    reason = f"The samples look like one population ({style.p_text(p_value)})."
    is_small = summary["n_samples"] < _FEW_SAMPLES
    limit = "A cohort this small can miss" if is_small else "That does not rule out"
    return f"No evidence of subtypes in {samples}", f"{reason} {limit} rare or subtle subtypes."


def _separation(findings: Findings, level: Level) -> tuple[str, list[str]]:
    """The headline, and which of the level's nodes are subtypes."""
    samples, nodes = counted(len(level.labels), "sample"), counted(level.n_nodes, level.name)
    if findings.gradients is None:
        return f"{nodes} in {samples}", ["They may be slices of a gradient: no gap was tested for."]
    tree, count = findings.subtypes, findings.summary["n_distinct"]
    if count == 1 and (level.name != CLUSTER or clustering_method(findings) is None):
        return (
            f"No distinct subtypes: {level.n_nodes} graded {level.name}s in {samples}",
            ["No gap was found. They may be slices of a gradient, or differ in their networks."],
        )
    if count == 1:
        return (
            f"No distinct subtypes: a gradient, cut into {level.n_nodes} graded {level.name}s",
            [f"No gap was found among the {samples}, so the {level.name}s' borders are a choice."],
        )
    own = replace(tree, levels=tree.levels[: tree.levels.index(level) + 1]).n_distinct
    if count == own == level.n_nodes:
        return f"{count} distinct subtypes in {samples}", [f"Gaps part the {nodes}."]
    graded = "graded parts of one subtype" if count == own else "graded, not subtypes one by one"
    sentences = [
        f"{numbered(level.name.capitalize(), part)} are {graded}."
        for part in graded_parts(findings, level)
    ]
    if own < level.n_nodes and not sentences:
        sentences.append(f"Some {level.name}s lie in graded {level.parent}s, which count as one.")
    if tree.n_distinct > own:
        finest = tree.levels[-1].name
        sentences.append(f"The count takes in {finest}s that a gap parts inside a {level.name}.")
    return f"{count} distinct subtypes and {nodes} in {samples}", sentences


def _subtypes(findings: Findings, level: Level) -> tuple[str, str]:
    summary, noun = findings.summary, level.name
    samples, p_value = counted(summary["n_samples"], "sample"), summary["evidence"]["p_value"]
    headline, sentences = _separation(findings, level)
    if noun != CLUSTER and CLUSTER in findings.subtypes:
        asked = ", as requested" * bool(summary["settings"].get("k"))
        sentences.insert(0, f"There is one cluster{asked}, which only the {noun}s divide.")
    elif clustering_method(findings) not in (None, "auto"):
        sentences.append(f"This method can divide even a single population. {_UNTESTED}")
    elif p_value is not None and p_value >= SIGNIFICANT:
        sentences.append(
            f"One population could give this much structure ({style.p_text(p_value)})."
        )
    stability, given = style.stabilities(findings, level), given_levels(findings)
    is_given = "subgroups" in given and not stands_apart(findings)
    if len(unstable := np.flatnonzero(stability < STABLE) + 1):
        every = len(unstable) == level.n_nodes
        who = f"Every {noun}" if every else numbered(noun.capitalize(), unstable)
        verb = "changes" if every or len(unstable) == 1 else "change"
        sentences.append(
            f"{who} {verb} under resampling: treat the number {level.n_nodes} as tentative."
        )
    elif np.isfinite(stability).all() and not is_given:
        sentences.append(f"Every {noun} comes back under resampling.")
    if given:
        sentences.append(f"The {listed(given)} were given.")
    if summary["settings"].get("k") and noun == CLUSTER and clustering_method(findings):
        headline = f"{level.n_nodes} clusters in {samples}, as requested"
        if findings.gradients is not None:
            count = summary["n_distinct"]
            sentences.insert(0, f"The data show {count if count > 1 else 'no'} distinct subtypes.")
    elif is_given:
        headline = f"{counted(level.n_nodes, noun)} in {samples}, as given"
    return headline, " ".join(sentences)


def _sizes(findings: Findings, level: Level) -> str:
    span = f"1 {'and' if level.n_nodes == 2 else 'to'} {level.n_nodes}"
    sizes = listed((f"{n:,}" for n in level.sizes), 20)
    text = f"{level.name.capitalize()}s {span} hold {sizes} samples."
    unsure = ((level.confidence < UNSURE_BELOW) & (findings.subtypes.flags == OK)).sum()
    if unsure and f"{level.name}s" not in given_levels(findings):
        text += f" The assignment of {counted(unsure, 'sample')} is unsure."
    return text


def _reading(findings: Findings, main: Level, other: Level) -> str:
    """How a coarser or finer level relates to the main one."""
    nodes = counted(other.n_nodes, other.name)
    if stands_apart(findings) and main.name == CLUSTER:
        return (
            f"The network model found {nodes}, apart from the clusters. No resampling tested them."
        )
    coarse, fine = sorted((main, other), key=lambda level: level.n_nodes)
    parts = []
    for node in range(coarse.n_nodes):
        if len(inside := np.unique(fine.labels[coarse.labels == node])) > 1:
            kinds = sorted({style.separation(findings, fine, each) for each in inside} - {""})
            how = f" ({' or '.join(kinds)})" * (bool(kinds) and fine is other)
            parts.append(f"{coarse.name} {node + 1} holds {numbered(fine.name, inside + 1)}{how}")
    reading = "finer" if fine is other else "coarser"
    return f"A {reading} reading has {nodes}: {'; '.join(parts)}."


def _gradients(findings: Findings, level: Level) -> str:
    if (table := findings.gradients) is None:
        return ""
    sentences = []
    for node in table["id"][table["level"] == level.name].unique():
        falling, rising = gradient_genes(findings, level.name, node, 3)
        ends = {"rising": rising, "falling": falling}
        genes = [f"{verb}: {listed(end.index)}" for verb, end in ends.items() if len(end)]
        sentences.append(f"Towards {level.name} {node}, {'; '.join(genes)}.")
    return " ".join(sentences)


def _set_aside(findings: Findings) -> str:
    sentences = []
    if normals := list(findings.summary["dropped"]["samples"].values()).count(NORMAL_TISSUE):
        sentences.append(
            f"Set aside {counted(normals, 'sample')} of normal tissue; --keep-normals keeps them."
        )
    if outliers := np.sum(findings.subtypes.flags == OUTLIER):
        sentences.append(
            f"{counted(outliers, 'outlier')}, flagged in samples.tsv, "
            f"{'is' if outliers == 1 else 'are'} no subtype, but counted with the nearest."
        )
    return " ".join(sentences)


def _genes(findings: Findings, partition: str) -> str:
    summary, sentences = findings.summary, []
    selected, genes = summary["n_selected_genes"], summary["n_genes"]
    if selected is not None and selected < genes:
        sentences.append(f"{selected:,} of {genes:,} genes were selected as carrying the signal.")
    if findings.markers is not None:
        best = findings.markers.query("direction == 'up'").drop_duplicates("cluster")
        names = [
            f"{row.gene} in {partition} {row.cluster}" if i == 0 else f"{row.gene} in {row.cluster}"
            for i, row in enumerate(best.itertuples())
        ]
        if names:
            sentences.append(f"Most clearly raised: {listed(names, 8)}.")
    return " ".join(sentences)


def _given_labels(findings: Findings) -> str:
    if not (networks := findings.summary["evidence"]["networks"]):
        return ""
    given = {"Groups": networks.get("known_groups"), "Subgroups": networks.get("known_subgroups")}
    return " ".join(
        f"{level}: " + "; ".join(f"{k} is {name}" for k, name in enumerate(names, 1)) + "."
        for level, names in given.items()
        if names
    )


def _networks(findings: Findings) -> str:
    summary = findings.summary
    genes, edges = counted(findings.n_network_genes, "gene"), findings.edges
    if summary["n_subgroups"] == 1:
        found = counted(len(style.required(edges, "networks")), "edge")
        return f"One network for the whole cohort, with {found} among {genes}."
    count = len(differing(findings))
    if count == 0:
        return f"No edge among {genes} is shown to differ between subgroups."
    return f"{counted(count, 'edge')} among {genes} differ{'s' * (count == 1)} between subgroups."


def _survival(findings: Findings, partition: str, tests: pd.DataFrame) -> str | None:
    curves = findings.survival_curves
    if curves is None or not (curves["partition"] == partition).any():
        return None
    endpoint = curves["endpoint"].iloc[0]
    curves = curves[(curves["partition"] == partition) & (curves["endpoint"] == endpoint)]
    p_values = tests["p_value"][(tests["test"] == "log-rank") & (tests["variable"] == endpoint)]
    if p_values.empty:
        return "There are too few events to compare survival."
    events = curves["events"].sum()
    test = f"(log-rank {style.p_text(p_values.iloc[0])}, {counted(events, 'event')})"
    if p_values.iloc[0] >= SIGNIFICANT:
        return f"No clear difference in {endpoint} between the {partition}s {test}."
    text = f"{endpoint.capitalize()} differs between the {partition}s {test}."
    followed = curves.groupby("level")["at_risk"].max()
    if events < _FEW_EVENTS or followed.min() < 5:
        return f"{text} With so few events or so small a {partition}, the hazard ratios are rough."
    ratios = style.required(findings.hazard_ratios, "hazard ratios").query(
        "partition == @partition and endpoint == @endpoint and adjusted_for == ''"
    )
    clear = ratios[ratios["p_value"] < SIGNIFICANT]
    sides = {"higher": clear["hazard_ratio"] > 1, "lower": clear["hazard_ratio"] < 1}
    contrasts = [
        f"{side} in {numbered(partition, clear['level'][rows])}"
        for side, rows in sides.items()
        if rows.any()
    ]
    if not contrasts:
        return text
    reference = ratios["level"][ratios["status"] == "reference"].item()
    return f"{text} Against {partition} {reference}, the risk is {', and '.join(contrasts)}."


def _associations(partition: str, tests: pd.DataFrame) -> str | None:
    tests = tests[tests["test"] != "log-rank"].sort_values("effect_size", ascending=False)
    found = tests["variable"][tests["q_value"] < SIGNIFICANT]
    if tests.empty:
        return None
    if found.empty:
        return f"No clear difference in {listed(tests['variable'], 6)}."
    tested = counted(len(tests), "variable")
    return f"The {partition}s differ in {listed(found, 6)} (q < {SIGNIFICANT}; {tested} tested)."


def answer(findings: Findings) -> Answer:
    main = findings.subtypes.lead if stands_apart(findings) else style.main_level(findings)
    points: dict[str, str | None] = {}
    if main.n_nodes > 1:
        points["Sizes"] = _sizes(findings, main)
    points["Samples"] = _set_aside(findings)
    for level in style.shown_levels(findings):
        if level.name != main.name and level.name in LEVELS:
            points[f"{level.name.capitalize()}s"] = _reading(findings, main, level)
    points["Gradient"] = _gradients(findings, main)
    if findings.subtypes.lead.n_nodes > 1:
        points["Genes"] = _genes(findings, main.name)
    if findings.edges is not None:
        points["Labels"] = _given_labels(findings)
        points["Networks"] = _networks(findings)
    if findings.clinical is not None and findings.annotations is not None:
        tests = findings.clinical[findings.clinical["partition"] == main.name]
        withheld = [text for text in findings.summary["warnings"] if NOT_COMPARED.match(text)]
        compared = _survival(findings, main.name, tests)
        differs = (tests["p_value"][tests["test"] == "log-rank"] < SIGNIFICANT).any()
        caution = survival_caution(findings, main) if differs else ""
        points["Survival"] = " ".join(filter(None, [compared, caution, *withheld[:1]]))
        points["Clinical"] = _associations(main.name, tests)
    opening = _subtypes(findings, main) if main.n_nodes > 1 else _no_subtypes(findings)
    return Answer(*opening, {topic: text for topic, text in points.items() if text})
