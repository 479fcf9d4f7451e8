"""The answer in plain words, with which the page opens."""

from dataclasses import dataclass

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from heterogene.clinical.endpoints import NOT_COMPARED
from heterogene.core.wording import counted
from heterogene.findings import Findings
from heterogene.metrics import purity
from heterogene.plots import style
from heterogene.plots.edges import differing
from heterogene.plots.samples import UNSURE_BELOW
from heterogene.report.wording import SIGNIFICANT, listed, numbered
from heterogene.subtypes import GROUP, SUBGROUP

STABLE = 0.75
_NESTED = 0.85
_LOWEST_P = 0.005  # that the simulated null of the default method can give
_FEW_SAMPLES, _FEW_EVENTS = 60, 10
_UNTESTED = "It does not test whether there are subtypes at all; the default method does."


@dataclass(frozen=True)
class Answer:
    headline: str
    certainty: str
    """How sure the headline is, in a sentence or two."""
    points: dict[str, str]
    """The other findings, by topic."""


def _simulated(p_value: float) -> str:
    return f"p ≤ {_LOWEST_P}" if p_value <= _LOWEST_P else style.p_text(p_value)


def _no_subtypes(findings: Findings) -> tuple[str, str]:
    summary = findings.summary
    samples, p_value = counted(summary["n_samples"], "sample"), summary["evidence"].get("p_value")
    if summary["settings"].get("k"):
        return f"One cluster of {samples}, as requested", "The data were not allowed to choose."
    if p_value is None:
        return f"One cluster of {samples}", f"The method found no division. {_UNTESTED}"
    if p_value < SIGNIFICANT:
        return (
            f"No clear subtypes in {samples}",
            "The cohort has more structure than one population would give "
            f"({_simulated(p_value)}), but no division held up. A gradient or a few outlying "
            "samples can do that.",
        )
    reason = f"The samples look like one population ({style.p_text(p_value)})."
    is_small = summary["n_samples"] < _FEW_SAMPLES
    limit = "A cohort this small can miss" if is_small else "That does not rule out"
    return f"No evidence of subtypes in {samples}", f"{reason} {limit} rare or subtle subtypes."


def _clusters(findings: Findings) -> tuple[str, str]:
    summary = findings.summary
    count, samples = summary["n_clusters"], counted(summary["n_samples"], "sample")
    p_value, stability = summary["evidence"]["p_value"], summary["evidence"]["stability"]
    unstable = [k for k, value in enumerate(stability or [], 1) if value < STABLE]
    supported = p_value is not None and p_value < SIGNIFICANT
    if p_value is None:
        sentences = [f"This method can divide even a single population. {_UNTESTED}"]
    elif supported:
        sentences = [
            f"One population is unlikely to give this much structure ({_simulated(p_value)})."
        ]
    else:
        sentences = [
            f"One population could give this much structure ({style.p_text(p_value)}), so the "
            "clusters may be arbitrary cuts."
        ]
    if unstable:
        who = "Every cluster" if len(unstable) == count else numbered("Cluster", unstable)
        verb = "changes" if len(unstable) in (1, count) else "change"
        sentences.append(f"{who} {verb} under resampling: treat the number {count} as tentative.")
    elif stability is not None:
        sentences.append("Every cluster comes back under resampling.")
    if summary["settings"].get("k"):
        sentences.append("The number of clusters was given, not chosen from the data.")
        return f"{count} clusters in {samples}, as requested", " ".join(sentences)
    noun = "clusters" if not supported else "tentative subtypes" if unstable else "subtypes"
    return f"{count} {noun} in {samples}", " ".join(sentences)


def _subgroups(findings: Findings) -> tuple[str, str]:
    summary = findings.summary
    samples = counted(summary["n_samples"], "sample")
    if given := [level for level in ("groups", "subgroups") if summary["settings"].get(level)]:
        return (
            f"Networks of {_nesting(findings)}",
            f"The {listed(given)} of the {samples} were given.",
        )
    if summary["n_subgroups"] == 1:
        return (
            f"No evidence of subgroups in {samples}",
            "One network fits the cohort best. That does not rule out rare or subtle subgroups.",
        )
    certainty = "These counts fit best by a penalised likelihood; they carry no p-value."
    if summary["n_subgroups"] == summary["settings"].get("max_subgroups"):
        certainty += " There may be more subgroups: --max-subgroups allowed no more."
    return f"{_nesting(findings)}, among {samples}", certainty


def _nesting(findings: Findings) -> str:
    tree = findings.subtypes
    return " in ".join(counted(tree[name].n_nodes, name) for name in (SUBGROUP, GROUP))


def agreement(findings: Findings) -> str:
    """How the subgroups relate to the clusters."""
    clusters, subgroups = findings.samples["cluster"], findings.samples["subgroup"]
    index = adjusted_rand_score(clusters, subgroups)
    if index == 1:
        return "The subgroups are the same as the clusters."
    if index < 0.8 and min(clusters.nunique(), subgroups.nunique()) > 1:
        if purity(clusters, subgroups) >= _NESTED:
            return "The subgroups mostly subdivide the clusters."
        if purity(subgroups, clusters) >= _NESTED:
            return "The subgroups mostly join the clusters."
    degree = "closely" if index >= 0.8 else "partly" if index >= 0.3 else "hardly"
    return f"The subgroups {degree} match the clusters (adjusted Rand index {index:.2f})."


def _sizes(findings: Findings, partition: str) -> str:
    sizes = findings.samples[partition].value_counts().sort_index()
    span = f"1 {'and' if len(sizes) == 2 else 'to'} {len(sizes)}"
    text = f"{partition.capitalize()}s {span} hold {listed((f'{n:,}' for n in sizes), 20)} samples."
    confidence = findings.samples.get(f"{partition}_confidence")
    given = findings.summary["settings"].get(f"{partition}s")
    if not given and confidence is not None and (unsure := (confidence < UNSURE_BELOW).sum()):
        text += f" The assignment of {counted(unsure, 'sample')} is unsure."
    return text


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
    text = f"No edge among {genes} is shown to differ between subgroups."
    if count:
        text = (
            f"{counted(count, 'edge')} among {genes} differ{'s' * (count == 1)} between subgroups."
        )
    if "cluster" not in findings.samples:
        return text
    if summary["n_clusters"] == 1:
        relation = "The clustering does not confirm them, so treat them as tentative."
    else:
        relation = agreement(findings)
    return f"The network model finds {_nesting(findings)}. {relation} {text}"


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
    partition = style.lead_partition(findings)
    divided = findings.samples[partition].max() > 1
    opening = _subgroups if partition != "cluster" else _clusters if divided else _no_subtypes
    points: dict[str, str | None] = {}
    if divided:
        points["Sizes"] = _sizes(findings, partition)
        points["Genes"] = _genes(findings, partition)
    if findings.edges is not None:
        points["Labels"] = _given_labels(findings)
        points["Networks"] = _networks(findings)
    if findings.clinical is not None and findings.annotations is not None:
        tests = findings.clinical[findings.clinical["partition"] == partition]
        withheld = [text for text in findings.summary["warnings"] if NOT_COMPARED.match(text)]
        compared = _survival(findings, partition, tests)
        points["Survival"] = " ".join(filter(None, [compared, *withheld[:1]]))
        points["Clinical"] = _associations(partition, tests)
    return Answer(*opening(findings), {topic: text for topic, text in points.items() if text})
