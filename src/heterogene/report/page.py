"""The page: the answer, then each section that the result has something for."""

import json

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from heterogene.findings import Findings
from heterogene.report.answer import answer
from heterogene.report.clinical import clinical_section, survival_section
from heterogene.report.methods import methods_section
from heterogene.report.networks import networks_section
from heterogene.report.subtypes import (
    evidence_section,
    genes_section,
    gradients_section,
    map_section,
    tree_section,
)

_SECTIONS = (
    tree_section,
    gradients_section,
    evidence_section,
    map_section,
    genes_section,
    networks_section,
    survival_section,
    clinical_section,
    methods_section,
)


def render_report(findings: Findings) -> str:
    """The text of `report.html`, which loads nothing from outside."""
    environment = Environment(
        loader=PackageLoader("heterogene.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["specification"] = lambda figure: json.loads(figure.to_json())
    sections = (build(findings) for build in _SECTIONS)
    return environment.get_template("report.html").render(
        answer=answer(findings),
        summary=findings.summary,
        sections=[section for section in sections if section.blocks],
        plotly=get_plotlyjs(),
    )
