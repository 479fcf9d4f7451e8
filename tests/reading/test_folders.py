"""Folders as the tools leave them. Samples a and b have the counts of `COUNTS`."""

import pytest

from heterogene.errors import InputError
from heterogene.reading import load_expression, read_clinical

from .examples import HTSEQ, STAR

COUNTS = {"a": (100, 200, 300), "b": (400, 0, 600)}
SALMON = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n" + "".join(
    f"{gene}\t900\t750.125\t12.375\t{{}}\n" for gene in "xyz"
)
KALLISTO = "target_id\tlength\teff_length\test_counts\ttpm\n" + "".join(
    f"{gene}\t900\t750\t{{}}\t32.333\n" for gene in "xyz"
)
RSEM = "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n" + "".join(
    f"{gene}\tt1,t2\t900.00\t750.00\t{{}}.00\t1.50\t2.50\n" for gene in "xyz"
)
FEATURECOUNTS = (
    "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tin.bam\n"
    + "".join(f"{gene}\t1\t5\t90\t+\t86\t{{}}\n" for gene in "xyz")
)
LOG = "Started job on |\tJan 01\nNumber of input reads |\t1000\n"
JUNCTIONS = "chr1\t100\t200\t2\t2\t1\t0\t3\t49\n" * 3
# For each tool, the file of counts, and the others.
TOOLS = {
    "Salmon": ("{}/quant.sf", SALMON, {"{}/aux_info/ambig_info.tsv": "U\tA\n1\t2\n"}),
    "Salmon genes": ("out/{}/salmon/quant.genes.sf", SALMON, {"out/{}/salmon/quant.sf": "t"}),
    "kallisto": ("{}/abundance.tsv", KALLISTO, {"{}/abundance.h5": "", "{}/run_info.json": "{"}),
    "RSEM": ("{}.genes.results", RSEM, {"{}.isoforms.results": "t", "{}.stat/x.cnt": "1 2"}),
    "GDC": ("{0}1/{0}.htseq.counts", HTSEQ, {"{0}2/{0}.FPKM.txt": "x\t0.5\ny\t1.5\nz\t2.5\n"}),
    "HTSeq": ("{}.txt", HTSEQ, {"{}.log.txt": LOG, "{}.err": "", "all.txt": "g\ta\tb\nx\t1\t2\n"}),
    "featureCounts": ("{}.txt", FEATURECOUNTS, {"{}.txt.summary": "", "{}.txt.jcounts": JUNCTIONS}),
}


def assert_counts(expression):
    assert {name: tuple(row) for name, row in expression.values.iterrows()} == COUNTS
    assert list(expression.values) == ["x", "y", "z"]
    assert expression.is_counts


@pytest.mark.parametrize("tool", TOOLS)
def test_other_outputs_are_passed_over(save, tmp_path, tool):
    name, template, others = TOOLS[tool]
    for sample, counts in COUNTS.items():
        save(template.format(*counts), name.format(sample))
        for other, content in others.items():
            save(content, other.format(sample))
    assert_counts(load_expression(tmp_path))


def star_file(counts, strand):
    """`counts` are in the column `strand`, which suits the library."""
    rows = [[(n, n // 2, n // 2), (n + 9, n, 2), (n + 9, 2, n)][strand] for n in counts]
    lines = [("N_unmapped", 9, 9, 9), ("N_noFeature", 5000, 5000, 5000)]
    lines += [(gene, *row) for gene, row in zip("xyz", rows, strict=True)]
    return "".join("\t".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize("prefix", ["{}/", "{}_", "{0}/{0}."])
@pytest.mark.parametrize(("strand", "name"), [(0, "unstranded"), (1, "forward"), (2, "reverse")])
def test_star_column_suits_the_library(save, tmp_path, prefix, strand, name):
    for sample, counts in COUNTS.items():
        path = save(star_file(counts, strand), prefix.format(sample) + "ReadsPerGene.out.tab")
        save(JUNCTIONS, prefix.format(sample) + "SJ.out.tab")
        save(LOG, prefix.format(sample) + "Log.final.out")
    expression = load_expression(tmp_path)
    assert_counts(expression)
    assert f"STAR's {name} counts" in " ".join(expression.notes)
    assert expression.warnings == ()
    assert tuple(load_expression(path).values.iloc[0]) == COUNTS["b"]


def test_star_libraries_of_both_kinds_are_counted_alike(save, tmp_path):
    save(star_file(COUNTS["a"], 0), "a/ReadsPerGene.out.tab")
    save(star_file(COUNTS["b"], 2), "b/ReadsPerGene.out.tab")
    expression = load_expression(tmp_path)
    assert list(expression.values["x"]) == [100, 409]
    assert "differ in strandedness" in expression.warnings[0]


def test_a_run_that_failed_is_named(save, tmp_path):
    for sample, counts in COUNTS.items():
        save(star_file(counts, 0), f"{sample}/ReadsPerGene.out.tab")
    for sample in "abc":
        save(LOG, f"{sample}/Log.out")
    assert load_expression(tmp_path).warnings == ("These samples' folders hold no counts: 'c'.",)


@pytest.mark.parametrize("content", ["", "x\t1\ny\tlow\nz\t3\n", "x\t0.5\ny\t1.5\nz\t2.5\n"])
def test_a_sample_that_does_not_fit_is_not_passed_over(save, tmp_path, content):
    for sample, counts in COUNTS.items():
        save(HTSEQ.format(*counts), f"{sample}.txt")
    save(content, "c.txt")
    with pytest.raises(InputError, match=r"c\.txt"):
        load_expression(tmp_path)


def test_folder_with_one_table_of_all_samples(save, tmp_path):
    rows = [
        f"{gene}\t1\t5\t90\t+\t86\t{a}\t{b}\n"
        for gene, a, b in zip("xyz", *COUNTS.values(), strict=True)
    ]
    save("Geneid\tChr\tStart\tEnd\tStrand\tLength\ta\tb\n" + "".join(rows), "counts.txt")
    save("Status\ta\tb\nAssigned\t600\t1000\n", "counts.txt.summary")
    assert_counts(load_expression(tmp_path))


def test_two_aliquots_join_the_same_patient(save, tmp_path):
    sheet = "File Name\tSample ID\n"
    for name, counts in COUNTS.items():
        save(STAR.format(*counts), f"{name}/{name}.rna_seq.augmented_star_gene_counts.tsv")
        sheet += f"{name}.rna_seq.augmented_star_gene_counts.tsv\tTCGA-AA-0001-01A\n"
    save(sheet, "gdc_sample_sheet.tsv")
    expression = load_expression(tmp_path)
    assert expression.values["x"].to_dict() == {"TCGA-AA-0001-01A": 100, "TCGA-AA-0001-01A-2": 400}
    clinical = read_clinical(save("patient\tage\nTCGA-AA-0001\t61\n", "clinical.tsv"))
    assert list(clinical.join(expression.values.index).table["age"]) == [61, 61]


def test_links_to_folders_repeat_no_sample(save, tmp_path):
    for sample, counts in COUNTS.items():
        save(SALMON.format(*counts), f"run/{sample}/quant.sf")
    save(SALMON.format(1, 1, 1), "other/quant.sf")
    for link, target in {"again": ".", "up": "..", "0-latest": "b"}.items():
        (tmp_path / "run" / link).symlink_to(target)
    assert_counts(load_expression(tmp_path / "run"))


@pytest.mark.parametrize("first", ["ENSG01", "A1BG"])
def test_a_first_gene_without_its_count_is_no_header(save, first):
    rest = "".join(f"ENSG0{at}\t{at}\n" for at in range(2, 9))
    values = load_expression(save(f"{first}\t\n{rest}")).values
    assert (values.shape, values[first].isna().all()) == ((1, 8), True)
    with pytest.raises(InputError, match="'12x' at line 1"):
        load_expression(save(f"{first}\t12x\n{rest}"))
