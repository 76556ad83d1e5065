"""Moved to ``grouping``."""

from vrbehavior.stats.grouping.factors import *  # noqa: F403
