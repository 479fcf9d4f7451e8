"""Assigns new samples to the subtypes of an earlier cohort."""

from heterogene.assignment.model import Model

__all__ = ["Model"]
