"""Columns that are not samples, and rows that are not genes."""

import numpy as np
import pandas as pd
import pytest

from heterogene.errors import InputError
from heterogene.preparation import describe_scale
from heterogene.reading import load_expression

RANDOM = np.random.default_rng(0)
GENES = pd.Index([f"GENE{at}" for at in range(120)], name="gene")
SAMPLES = [f"S{at}" for at in range(1, 7)]
LEVELS = RANDOM.lognormal(5, 1.5, (len(GENES), 1))
COUNTS = pd.DataFrame(RANDOM.poisson(LEVELS * np.arange(1, 7)) + 1.0, GENES, SAMPLES)
TPM = (1e6 * COUNTS / COUNTS.sum()).round(2)
LOGS = np.log2(TPM).round(4)
P_VALUES = pd.DataFrame(RANDOM.beta(0.3, 5, COUNTS.shape), GENES, SAMPLES).round(4)
BETAS = (LOGS / LOGS.max(axis=None)).round(4)
CALLS = P_VALUES.map(lambda p: "P" if p < 0.05 else "A")


def side_by_side(families, in_blocks=False):
    """`families` has a table for each pattern of column names."""
    pairs = [(pattern, sample) for sample in SAMPLES for pattern in families]
    pairs.sort(key=lambda pair: in_blocks and list(families).index(pair[0]))
    columns = [families[pattern][name].rename(pattern.format(name)) for pattern, name in pairs]
    return pd.concat(columns, axis=1)


def assert_reads(expression, expected):
    pd.testing.assert_frame_equal(expression.values, expected.T, check_names=False)


@pytest.fixture(params=["file", "frame"])
def load(request, save):
    is_file = request.param == "file"
    return lambda table: load_expression(save(table.to_csv(sep="\t")) if is_file else table)


# The table to read comes last.
FAMILIES = [
    {"{}.Detection Pval": P_VALUES, "{}.AVG_Signal": TPM},
    {"Detection-{}": P_VALUES, "BEAD_STDEV-{}": LOGS, "AVG_Signal-{}": TPM},
    {"Detection Pval": P_VALUES, "{}": TPM},
    {"{}_pval": P_VALUES.where(P_VALUES > 0.01, "<1E-16"), "{}": BETAS},
    {"{} Methylated Signal": COUNTS, "{} Unmethylated Signal": COUNTS, "{}.AVG_Beta": BETAS},
    {"{}_Detection": CALLS, "{}_Detection p-value": P_VALUES, "{}_Signal": TPM},
    {"{}_TPM": TPM, "{}_FPKM": TPM / 2, "{}_count": COUNTS},
    {"{} (FPKM)": TPM / 2, "{} (TPM)": TPM},
    {"{}_normalized_count": TPM, "{}_raw_count": COUNTS},
    {"{}_norm_counts": TPM, "{}_counts": COUNTS},
    {"stranded_first_{}": COUNTS // 2, "tpm_unstranded_{}": TPM, "unstranded_{}": COUNTS},
    {"{} Spectral Count": COUNTS, "{} Intensity": TPM * 2, "{} MaxLFQ Intensity": TPM},
    {"{}_norm": TPM, "{}_raw": COUNTS},
    {"{}_log2": LOGS, "{}": TPM},
    {"{}_sd": P_VALUES * 9, "{}_mean": LOGS},
    {"{}_fwd": COUNTS // 40, "{}_rev": COUNTS},
    {"{}_q": P_VALUES, "{}_x": LOGS},
    {"{}_q": P_VALUES / 100, "{}": BETAS},
    {"{}_anti": COUNTS.sample(frac=1, random_state=0).set_axis(GENES) // 50, "{}_sense": COUNTS},
]


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize("families", FAMILIES, ids=lambda families: " ".join(families))
def test_one_of_several_columns_for_each_sample(load, families, in_blocks):
    expression = load(side_by_side(families, in_blocks))
    *_, (pattern, expected) = families.items()
    assert_reads(expression, expected)
    assert "several columns" in " ".join(expression.notes + expression.warnings)
    assert bool(expression.is_counts) == ("count" in pattern or "unstranded" in pattern)


def test_several_rows_for_each_sample(save):
    table = side_by_side({"{}_TPM": TPM, "{}_counts": COUNTS}).T.rename_axis("sample")
    assert_reads(load_expression(save(table.to_csv())), COUNTS)


def test_calls_after_each_sample(load):
    expression = load(side_by_side({"{}": TPM, "call": CALLS}))
    assert_reads(expression, TPM)
    assert expression.warnings == ()


@pytest.mark.parametrize("merged", [False, True])
def test_two_header_rows(save, merged):
    kinds = {"raw_count": COUNTS, "scaled_estimate": TPM / 1e6, "transcript_id": CALLS}
    table = pd.concat(kinds, axis=1).swaplevel(axis=1)[SAMPLES]
    upper = ["" if merged and kind != "raw_count" else sample for sample, kind in table]
    lines = [["Hybridization REF", *upper], ["gene_id", *(kind for _, kind in table)]]
    text = "".join("\t".join(line) + "\n" for line in lines) + table.to_csv(sep="\t", header=False)
    for source in (save(text), table):
        expression = load_expression(source)
        assert_reads(expression, COUNTS)
        assert expression.is_counts


@pytest.mark.parametrize(
    "patterns",
    [
        ("{}_tumour", "{}_normal"),
        ("{}_rep1", "{}_rep2"),
        ("{}_alpha", "{}_beta"),
        ("{}", "{}_relapse"),
        ("{}", "{}_norm"),
        ("{}_tum", "{}_norm"),
        ("cALL_{}", "AML_{}"),
        ("{}_tum_counts", "{}_norm_counts"),
        ("{}_counts", "{}b"),
    ],
)
@pytest.mark.parametrize(("first", "second"), [(COUNTS, COUNTS // 20), (LOGS, LOGS[::-1])])
def test_paired_samples_are_all_kept(load, patterns, first, second):
    table = side_by_side(dict(zip(patterns, [first, second.set_axis(GENES)], strict=True)))
    assert_reads(load(table), table)


def test_a_sample_with_one_measure_only_is_not_lost(load):
    table = side_by_side({"{}_counts": COUNTS, "{}_TPM": TPM}).drop(columns="S2_counts")
    assert_reads(load(table), TPM)


def test_summaries_do_not_displace_the_samples(load):
    table = COUNTS.assign(all_counts=COUNTS.sum(axis=1), all_TPM=TPM.mean(axis=1))
    assert set(SAMPLES) <= set(load(table).values.index)


def test_statistics_beside_the_samples(load):
    signs = np.resize([-1, 1], len(GENES))
    table = COUNTS.assign(A_vs_B_logFC=signs / 3, FDR=P_VALUES["S1"], logCPM=LOGS["S1"], way=signs)
    assert_reads(load(table), COUNTS)


def test_text_in_the_column_that_is_read_is_still_refused(load):
    table = side_by_side({"{}": TPM.astype(object), "{}_pval": P_VALUES})
    table.loc["GENE70", "S2"] = "low"
    with pytest.raises(InputError, match=r"'low' at .*'GENE70', column 'S2'"):
        load(table)


def test_maxquant(load):
    intensities = (COUNTS * 1000).where(P_VALUES < 0.2)
    families = {"Peptides {}": COUNTS, "Sequence coverage {} [%]": BETAS, "Intensity {}": TPM}
    table = side_by_side(families | {"LFQ intensity {}": intensities.fillna(0)}, in_blocks=True)
    table.insert(0, "Gene names", [f"A{at};B{at}" for at in range(len(GENES))])
    table.insert(1, "Sequence lengths", ["970;759", *["402"] * (len(GENES) - 1)])
    table.insert(2, "Score", LOGS["S1"])
    table["Reverse"] = np.where(GENES == "GENE100", "+", "")
    table["Potential contaminant"] = np.where(GENES == "GENE3", "+", "")
    expression = load(table.rename(index={"GENE5": "CON__P02768"}).rename_axis("Protein IDs"))
    assert_reads(expression, intensities.drop(["GENE3", "GENE5", "GENE100"]))
    assert expression.aliases["GENE1"] == ("A1", "B1")


@pytest.mark.parametrize("values", [COUNTS, LOGS, (LOGS.T - LOGS.T.mean()).T.round(3)])
@pytest.mark.parametrize("names", [("Gene start (bp)", "transcript_length"), ("tss", "kb")])
def test_numeric_annotations_of_genes(load, values, names):
    random = np.random.default_rng(1)
    table = values.assign(**{names[1]: random.integers(2000, 9000, len(GENES))})
    table.insert(0, names[0], random.integers(10**5, 10**8, len(GENES)))
    expression = load(table)
    assert_reads(expression, values)
    assert all(name in " ".join(expression.notes) for name in names)


@pytest.mark.parametrize(
    "odd", [COUNTS["S1"] * 100, COUNTS["S1"] // 3000, COUNTS["S1"].to_numpy()[::-1]]
)
def test_an_odd_sample_with_an_odd_name_is_kept(load, odd):
    table = COUNTS.assign(reference=odd)
    assert_reads(load(table), table)


@pytest.mark.parametrize(
    "names",
    [
        ("OS", "OS.time"),
        ("fustat", "futime"),
        ("vital_status", "days_to_last_follow_up"),
        ("Overall Survival Status", "Overall Survival (Months)"),
        ("EFS", "EFS.time"),
        ("e.tdm", "t.tdm"),
    ],
)
def test_survival_columns_beside_the_genes(load, names):
    clinical = pd.DataFrame({names[0]: [0, 1] * 3, names[1]: range(100, 700, 100)}, SAMPLES)
    expression = load(clinical.join(LOGS.T).rename_axis("sample"))
    assert_reads(expression, LOGS)
    assert expression.clinical.astype(int).to_dict() == clinical.to_dict()


def test_genes_named_like_annotations_are_kept(load):
    names = ["EFS", "GC", "ERCC1", "STAT1", "REV1", "OS9", "FUS", "PVALB", "tdTomato"]
    table = COUNTS.rename(index=dict(zip(GENES[-len(names) :], names, strict=True)))
    assert_reads(load(table), table)


@pytest.mark.parametrize(
    ("column", "usual", "control"),
    [("Code.Class", "Housekeeping", "Negative"), ("ControlType", 0, -1)],
)
def test_control_probes(load, column, usual, control):
    table = COUNTS.rename(index={"GENE1": "POS_A(128)", "GENE2": "ERCC-00002"})
    table.insert(0, column, [control, *[usual] * (len(GENES) - 1)])
    assert_reads(load(table), COUNTS[3:])


def test_r_row_numbers_before_the_annotations(save):
    table = COUNTS.reset_index().set_axis(range(1, 2 * len(GENES), 2))
    table.insert(0, "Code.Class", "Endogenous")
    expression = load_expression(save(table.to_csv(sep="\t", index_label=False)))
    assert_reads(expression, COUNTS)
    assert expression.warnings == ()


@pytest.mark.parametrize(("values", "is_counts"), [(TPM, True), (LOGS, False), (-COUNTS, False)])
def test_logged_or_negative_values_are_no_counts(load, values, is_counts):
    assert bool(load(values.add_suffix("_counts")).is_counts) == is_counts


@pytest.mark.parametrize("pattern", ["LFQ intensity {}", "{}_TPM", "{}.AVG_Signal", "{}_counts"])
def test_whole_numbers_are_counts_unless_their_label_says_otherwise(load, pattern):
    values = load(side_by_side({pattern: COUNTS * 100})).values
    assert (describe_scale(values) == "counts") == ("counts" in pattern)


@pytest.mark.parametrize("table", [COUNTS, LOGS])
@pytest.mark.parametrize("names", [("A_mean", "B_mean"), ("treated", "control"), ("S7", "S8")])
def test_means_of_replicates_are_not_samples(load, table, names):
    groups = SAMPLES[::2], SAMPLES[1::2]
    means = {name: table[of].mean(axis=1).round(2) for name, of in zip(names, groups, strict=True)}
    assert_reads(load(table.assign(**means)), table)


def test_named_statistics_of_replicates_are_not_samples(load):
    table = LOGS.assign(S_median=LOGS.median(axis=1), S_sd=LOGS.std(axis=1))
    assert_reads(load(table), LOGS)


def test_copies_and_averaged_samples_stay(load):
    table = LOGS.assign(S7=LOGS["S1"], S8=LOGS["S1"])
    assert_reads(load(table), table)
    assert_reads(load(LOGS.add_suffix("_mean")), LOGS.add_suffix("_mean"))


def test_positions_are_not_ids(save):
    places = pd.DataFrame({"Chr": "chr1", "Start": range(120), "End": range(9, 129)}, GENES)
    with pytest.raises(InputError, match="No column names the rows"):
        load_expression(save(places.join(COUNTS).to_csv(index=False)))
