"""What the usual names of rows and columns mean, in any letter case and punctuation."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

_SYMBOL = r"(hugo|hgnc|mgi|official|approved)?(gene)?symbols?|(external|associated)?genenames?"
_GENE = (
    rf"(pr)?({_SYMBOL}|genes?(stable)?(ids?)?|(entrez|ensembl|ncbi)(gene)?(ids?)?(version)?)"
    r"|(probe(set)?|feature|transcript|protein|mirna|target|tracking)s?(ids?|names?)?"
    r"|idref|hybridizationref|compositeelementref|hugo|ilmnid"
)
_SAMPLE = r"(bcr|tumou?r)?(sample|specimen|aliquot)s?(ids?|names?|barcode|identifier|submitterid)?"
_PATIENT = (
    r"(bcr|cases)?(patient|case|subject|donor|participant|individual)s?"
    r"(ids?|barcode|identifier|submitterid|uuid)?|submitterid"
)
_OTHER_SAMPLE = r"barcodes?|cells?(ids?|barcodes?)?|geoaccession|run|file(name|id)"
_NEUTRAL_ID = r"ids?|names?|index|rownames?|unnamed0|uid|identifier|accession"
_POSITION = r"chr(om(osome)?)?(name)?|seqnames|(gene)?(start|end|stop|strand|length)|width"
_GENE_DETAIL = (
    rf"{_POSITION}|(gene)?(description|desc|title|(bio)?type)|(start|end)position"
    r"|eff(ective)?length|locus(id)?|cytoband|gweight|controltype"
    r"|(gene|transcript|exon|exonic|cds)(start|end|length|size)(bp|kb)?|gc(percent|pct)|.*gccontent"
)
_SAMPLE_DETAIL = (
    r"age|sex|gender|batch|label|class|group|subtype|stage|grade|cluster|condition|time|event"
    r"|status|(os|dfs|pfs|pfi|dss|rfs)(time|months|days|status|event)|eweight"
)
_ENDPOINT = (
    r"os|[dpr]fs|[dp]fi|dss|dmfs|(last)?(followup|contact)|death|dead|deceased|censor(ed|ing)?"
    r"|overall|surv(ival)?|vital|(disease|metastasis)(free|specific)|event|status|time|futime"
    r"|fustat|(relapse|recurrence|progression)(free)?"
)
_UNIT = r"(in)?(days?|months?|years?)"
_CLINICAL = (
    rf"(({_UNIT}|time)(to)?)?({_ENDPOINT})({_ENDPOINT}|{_UNIT})*"
    rf"|efs({_ENDPOINT}|{_UNIT})+"  # EFS alone is a gene.
    rf"|age(at.*diagnosis)?({_UNIT})?|(tumou?r)?purity"
)
_CONTROL = r"(pos|neg)_[a-h](\(.*\))?|ercc[-_.]\d{5}(\.\d)?|(rev|con)__.*"
_SUMMARY = (
    r"(grand|row|col|column)?(totals?|sums?|means?|averages?|medians?)|total(counts|reads)"
    r"|librarysize|basemean|logcpm|aveexpr|lfcse"
    r"|(.+vs.+)?(log2foldchange|log2?fc|pvalue|padj|adjpval|qvalue|fdr)(.+vs.+)?"
    r"|nofeature|ambiguous|toolowaqual|notaligned|alignmentnotunique"
    r"|n(unmapped|multimapping|nofeature|ambiguous)"
)


def plain(name: str) -> str:
    """`Entrez_Gene_Id` as `entrezgeneid`."""
    return re.sub(r"[\W_]+", "", name.lower())


def shape(name: str) -> str:
    """What `S1` and `S27` have in common."""
    return re.sub(r"\d+", "0", name)


def search(pattern: str, names: Sequence[str]) -> list[int]:
    """The positions of the `names` in which `pattern` is found, in any letter case."""
    cells = pa.array(names, pa.large_string())
    matching = pc.match_substring_regex(cells, pattern, ignore_case=True)
    return list(pc.indices_nonzero(matching).to_pylist())


class Names:
    """`name in Names(...)` tells whether a name is of that kind."""

    def __init__(self, *patterns: str) -> None:
        self._pattern = re.compile("|".join(patterns))

    def __contains__(self, name: str) -> bool:
        return bool(self._pattern.fullmatch(plain(name)))

    def among(self, names: Sequence[str]) -> list[int]:
        """The positions of such names in a long list."""
        lower = pc.utf8_lower(pa.array(names, pa.large_string()))
        letters = pc.replace_substring_regex(lower, r"[^\pL\pN]+", "")
        matching = pc.match_substring_regex(letters, f"^({self._pattern.pattern})$")
        return list(pc.indices_nonzero(matching).to_pylist())


SYMBOL = Names(_SYMBOL)
GENE_ID = Names(_GENE)
SAMPLE_ID = Names(_SAMPLE)
SAMPLE_OR_PATIENT_ID = Names(_SAMPLE, _PATIENT, _OTHER_SAMPLE)
NEUTRAL_ID = Names(_NEUTRAL_ID)
ANY_ID = Names(_GENE, _SAMPLE, _PATIENT, _OTHER_SAMPLE, _NEUTRAL_ID)
GENE_ALIAS = Names(_GENE, "description", "names?")
POSITION = Names(_POSITION)
SUMMARY = Names(_SUMMARY)
CLINICAL = Names(_CLINICAL)
# NanoString's controls, ERCC spike-ins, and MaxQuant's decoys and contaminants.
CONTROL_ID = f"^({_CONTROL})$"
# For each annotation that marks such rows, the cells that do so.
CONTROL_MARKS = {
    Names("codeclass|classname|probetype"): "^(positive|negative|ligation|spike|binding|purif)",
    Names("controltype"): "^(-?1|pos|neg)$",
    Names("reverse|(potential)?contaminant"): r"^\+$",
}
COUNTS = Names(r"(raw|read|gene|umi|expected|est(imated)?)*(counts?|reads)|numreads|unstrand(ed)?")
NOT_MEASURED = Names(
    _GENE, _SAMPLE, _PATIENT, _GENE_DETAIL, _SAMPLE_DETAIL, _SUMMARY, "id|index|unnamed0"
)
