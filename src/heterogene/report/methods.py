"""The methods paragraph, and the record of the run."""

from heterogene.core.wording import counted
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.report.answer import clustering_method, given_levels, stands_apart
from heterogene.report.blocks import Block, Bullets, Section, Table, Text, listed
from heterogene.settings import Settings

_ALWAYS_SHOWN = ("method", "network_method", "transform", "seed")
_CLUSTERING = {
    "auto": "SubtypeFinder",
    "birclust": "BiRClust, which merges clusters and selects genes by penalising the centroids",
    "mixed": "MixedClust, which combines BiRClust with sparse k-means",
    "sparse-kmeans": "sparse k-means (Witten and Tibshirani)",
    "prclust": "PRclust, which fuses one centroid for each sample",
}
_PROPOSALS = {
    "consensus": "the consensus of k-means and average-linkage clusterings of several gene panels",
    "mixture": "a mixture of Student-t distributions, chosen by BIC",
    None: "a search inside each given group",
}
_SEARCH = (
    "Divisions were proposed by {how}, and each part was searched again with genes chosen there; "
    "outliers had no say. A division was kept only if simulated single populations did not explain "
    "it, and each part came back when the genes were chosen again in resamples (its stability is "
    "the mean Jaccard index). Groups, clusters and subgroups are cuts of that one tree; by default "
    "the clusters are the stable cut that agrees best with the search's votes."
)
_GAPS = (
    "A division was called distinct if the samples' leave-one-out positions on a discriminant "
    "between its sides had a gap, and graded otherwise."
)
_NETWORKS = {
    "joint": "with a penalty that pools the evidence for each edge across networks",
    "published": "with its published penalties and algorithm",
}


def _clinical_sentences(findings: Findings) -> list[str]:
    sentences = []
    if findings.hazard_ratios is not None and len(findings.hazard_ratios):
        covariates = max(findings.hazard_ratios["adjusted_for"])
        adjusted = f", alone and adjusted for {covariates}" if covariates else ""
        sentences.append(
            "Survival was compared by Kaplan-Meier curves, the log-rank test and Cox regression "
            f"with Efron's ties{adjusted}."
        )
    if findings.clinical is not None:
        tests = [name for name in findings.clinical["test"].unique() if name != "log-rank"]
        if tests:
            sentences.append(
                f"Other variables were compared by the {listed(tests)} test{'s' * (len(tests) > 1)}"
                ", with Benjamini-Hochberg q-values within each partition."
            )
    if findings.enrichment is not None:
        sentences.append(
            "Gene sets were tested for enrichment among the markers by the hypergeometric test, "
            "against all analysed genes."
        )
    return sentences


def _paragraph(findings: Findings) -> str:
    summary, settings = findings.summary, findings.summary["settings"]
    sentences = [
        f"We analysed {summary['n_samples']:,} samples and {counted(summary['n_genes'], 'gene')} "
        f"with heterogene {summary['versions']['heterogene']} (seed {settings['seed']})."
    ]
    sentences += [step for step in summary["preparation"] if step.startswith("Adjusted for ")]
    if method := clustering_method(findings):
        sentences.append(f"Samples were clustered by {_CLUSTERING[method]}.")
        if findings.tree is not None and method == "auto":
            sentences.append(_SEARCH.format(how=_PROPOSALS[summary["evidence"].get("search")]))
        elif summary["evidence"]["p_value"] is not None:
            sentences.append(
                "The existence of subtypes was tested against simulated single populations, and "
                "their stability by resampling."
            )
        if settings.get("k"):
            sentences.append(f"The number of clusters was fixed at {settings['k']}.")
    if networks := summary["evidence"]["networks"]:
        finds = stands_apart(findings) or not (method or settings.get("subgroups"))
        sentences.append(
            f"{'Groups, subgroups and their networks' if finds else 'Networks'} were estimated on "
            f"{counted(findings.n_network_genes, 'gene')} ({networks['panel']}) by a hierarchical "
            f"Gaussian graphical model, {_NETWORKS[settings['network_method']]}."
        )
        if method == "auto" and not finds:
            sentences.append("It added subgroups only where they came back under resampling.")
    if given := given_levels(findings):
        sentences.append(f"The {listed(given)} were taken from the clinical table.")
    if findings.gradients is not None and style.shown_levels(findings):
        sentences.append(_GAPS)
    return " ".join([*sentences, *_clinical_sentences(findings)])


def _setting(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def methods_section(findings: Findings) -> Section:
    summary = findings.summary
    settings = [
        f"{name} = {_setting(value)}"
        for name, value in summary["settings"].items()
        if value not in (None, [])
        and (name in _ALWAYS_SHOWN or value != getattr(Settings, name, None))
    ]
    record = [
        [
            "Settings",
            "; ".join([*settings, "all others at their defaults, as listed in summary.json"]),
        ],
        *(
            [
                role.replace("_", " ").capitalize(),
                f"{source['name']} (SHA-256 {source['sha256'][:16]}…)",
            ]
            for role, source in summary["inputs"].items()
        ),
        ["Versions", ", ".join(f"{name} {number}" for name, number in summary["versions"].items())],
    ]
    blocks: list[Block] = [
        Text(_paragraph(findings)),
        Bullets("Preparation", summary["preparation"]),
        Bullets("Notes", summary["notes"]),
        Table([], record),
    ]
    return Section("Methods", blocks)
