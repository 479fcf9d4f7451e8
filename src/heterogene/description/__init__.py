"""What subtypes are like, whether they were found, given or predicted."""

from heterogene.description.tables import describe

__all__ = ["describe"]
