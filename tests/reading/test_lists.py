import pandas as pd
import pytest

from heterogene.errors import InputError
from heterogene.reading import (
    GeneIndex,
    load_expression,
    read_gene_list,
    read_gene_map,
    read_gene_sets,
    read_sample_list,
)

GMT = "FIRST\tna\tTP53\tNA\tMDM2\t\nSECOND\t\tMYC\n"


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nNA\nMDM2\n",
        "# p53 targets\r\n TP53 \r\n\r\nNA\r\nMDM2\r\nTP53",
        "Gene Symbol\nTP53\nNA\nMDM2\n",
        "TP53, NA, MDM2\n",
        '"","x"\n"1","TP53"\n"2","NA"\n"3","MDM2"\n',
        '"x"\n"1" "TP53"\n"2" "NA"\n"3" "MDM2"\n',
        "My genes\n\nentrez\tsymbol\n7157\tTP53\n1\tNA\n4193\tMDM2\n",
        "TP53\t0.5\nNA\t0.1\nMDM2\t0.3\n",
    ],
)
def test_gene_list(save, text):
    assert read_gene_list(save(text)) == ["TP53", "NA", "MDM2"]


def test_a_table_gives_the_ids_that_the_matrix_has(save):
    path = save("symbol,entrez\nTP53,7157\nMYC,4609\n")
    assert read_gene_list(path, among=GeneIndex(["4609", "7157"])) == ["7157", "4609"]


def test_gmt(save):
    path = save(GMT, "sets.gmt")
    assert read_gene_sets(path) == {"FIRST": ["TP53", "NA", "MDM2"], "SECOND": ["MYC"]}
    assert read_gene_list(path, gene_set="second") == ["MYC"]
    with pytest.raises(InputError, match="--gene-set"):
        read_gene_list(path)
    with pytest.raises(InputError, match=r"There are 'FIRST'\."):
        read_gene_list(path, gene_set="fir")


@pytest.mark.parametrize("description", ["\"5' UTR", '"', 'the "x" set', '"a, b"', 'cut"'])
def test_a_quote_in_a_gmt_description_costs_no_set(save, description):
    text = f'A\t{description}\tG1\tG2\n"B"\t""\t"G3"\t""\nC\t{description}\tG4\n'
    assert read_gene_sets(save(text)) == {"A": ["G1", "G2"], "B": ["G3"], "C": ["G4"]}


@pytest.mark.parametrize("later", ["plain", 'the "x" gene', '"3 prime'])
def test_a_stray_quote_in_a_table_swallows_no_rows(save, later):
    text = f'id\tsymbol\ttitle\np1\tTP53\t"5 prime\np2\tMYC\tplain\np3\tBAX\t{later}\n'
    with pytest.raises(InputError, match="Line 2 has an unclosed quote"):
        read_gene_map(save(text))


def test_gene_map_from_a_platform_table(save):
    text = (
        "#ID = probe\nID\tGene Title\tGene Symbol\n1_at\ta kinase\tDDR1 /// MIR4640\n2_at\t\t---\n"
    )
    assert read_gene_map(save(text)) == {"1_at": ("DDR1", "MIR4640")}
    assert read_gene_map(save("p1,TP53\np1,P53\np2,MYC\n")) == {
        "p1": ("TP53", "P53"),
        "p2": ("MYC",),
    }


def test_genes_match_by_symbol_id_or_alias():
    available = ["ENSG00000141510.17", "Myc", "HLA.A", "EGFR|1956", "1_at", "AC1.1", "MDM2"]
    aliases = {"1_at": ("DDR1",), "HDM2": ("MDM2",)}
    wanted = ["ENSG00000141510.3", "MYC", "HLA-A", "EGFR", "DDR1", "HDM2", "AC1.2", "1956"]
    match = GeneIndex(available, aliases).match(wanted)
    assert match.genes == [gene for gene in available if gene != "AC1.1"]
    assert (match.missing, match.coverage) == (("AC1.2",), 7 / 8)


def test_an_exact_name_beats_another_letter_case():
    assert GeneIndex(["Dl", "dl"]).match(["dl"]).genes == ["dl"]


def test_subset_by_a_list_of_samples_or_patients(save):
    samples = ["007", "TCGA-AA-0001-01", "TCGA-AA-0001-11", "my sample", "7"]
    expression = load_expression(pd.DataFrame({"x": range(5)}, samples), samples_in="rows")
    subset = expression.subset(read_sample_list(save("my sample\n007\nTCGA.AA.0001\nlost one\n")))
    assert list(subset.values.index) == samples[:4]
    assert "'lost one'" in subset.warnings[0]
    with pytest.raises(InputError, match="None of the listed"):
        expression.subset(["lost"])


def test_a_spreadsheet_error_in_the_first_column_is_no_remark(save):
    table = "entrez,symbol\n#N/A,TP53\n4193,MDM2\n#REF!,BAX\n472,ATM\n"
    assert read_gene_list(save(table)) == ["TP53", "MDM2", "BAX", "ATM"]
