"""Brings a cohort to a complete matrix on a log-like scale, and new samples to the same one."""

from heterogene.preparation.cohort import MIN_SAMPLES, Prepared, prepare
from heterogene.preparation.fitted import Preparation, PreparedSamples
from heterogene.preparation.scale import Transform, describe_scale

__all__ = [
    "MIN_SAMPLES",
    "Preparation",
    "Prepared",
    "PreparedSamples",
    "Transform",
    "describe_scale",
    "prepare",
]
