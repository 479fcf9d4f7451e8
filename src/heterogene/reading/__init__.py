"""Reads expression matrices, clinical tables and gene lists as researchers have them."""

from heterogene.reading.clinical.join import Clinical, JoinedClinical, read_clinical
from heterogene.reading.matrices.expression import Expression
from heterogene.reading.matrices.load import load_expression, read_expression
from heterogene.reading.names.genes import GeneIndex, GeneMatch
from heterogene.reading.names.lists import (
    read_gene_list,
    read_gene_map,
    read_gene_sets,
    read_sample_list,
)

__all__ = [
    "Clinical",
    "Expression",
    "GeneIndex",
    "GeneMatch",
    "JoinedClinical",
    "load_expression",
    "read_clinical",
    "read_expression",
    "read_gene_list",
    "read_gene_map",
    "read_gene_sets",
    "read_sample_list",
]
