"""Brings a cohort to a complete matrix on a log-like scale, and new samples to the same one."""

from heterogene.preparation.fitting import Prepared, prepare
from heterogene.preparation.replay import Preparation
from heterogene.preparation.scale import describe_scale

__all__ = ["Preparation", "Prepared", "describe_scale", "prepare"]
