"""`report.html`, one page that works offline, and the networks as GraphML."""

from heterogene.plots.graphml import graphml_files
from heterogene.report.page import render_report

__all__ = ["graphml_files", "render_report"]
