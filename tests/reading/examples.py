"""Small files of samples a and b, and genes x, y and z."""

GCT_12 = "#1.2\n3\t2\nName\tDescription\ta\tb\nx\tTP53\t1\t4\ny\tna\t2\t0\nz\tMYC\t3\t6\n"
GCT_13 = (
    "#1.3\n3\t2\t2\t2\nid\tpr_gene_symbol\tweight\ta\tb\n"
    "dose\tna\tna\t10\t-666\ntissue\tna\tna\tskin\tlung\n"
    "x\tTP53\t0.5\t1\t4\ny\t-666\t0.1\t2\t0\nz\tMYC\t0.7\t3\t6\n"
)
GEO = (
    '!Series_title\t"A study, of sorts"\n\n'
    '!Sample_title\t"first"\t"second"\n'
    '!Sample_geo_accession\t"a"\t"b"\n'
    '!Sample_characteristics_ch1\t"stage: II"\t"age: 47"\n'
    '!Sample_characteristics_ch1\t"age: 61"\t""\n'
    "!series_matrix_table_begin\n"
    '"ID_REF"\t"a"\t"b"\n"x"\t1\t4\n"y"\t2\t0\n"z"\t3\t6\n'
    "!series_matrix_table_end\n"
)
HTSEQ = "x\t{}\ny\t{}\nz\t{}\n__no_feature\t9\n__ambiguous\t0\n"
STAR = (
    "# gene-model: GENCODE v36\n"
    "gene_id\tgene_name\tgene_type\tunstranded\tstranded_first\tstranded_second\ttpm_unstranded\n"
    "N_unmapped\t\t\t9\t9\t9\t\nN_ambiguous\t\t\t9\t8\t7\t\n"
    "x\tTP53\tprotein_coding\t{}\t1\t1\t0.5\n"
    "y\tXIST\tlncRNA\t{}\t1\t1\t0.5\n"
    "z\tMYC\tprotein_coding\t{}\t1\t1\t0.5\n"
)
MTX = (
    "%%MatrixMarket matrix coordinate integer general\n% a comment\n"
    "4 2 6\n1 1 1\n2 1 2\n3 1 3\n1 2 4\n3 2 6\n4 2 99\n"
)
