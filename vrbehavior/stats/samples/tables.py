"""Moved to ``grouping``."""

from vrbehavior.stats.grouping.tables import *  # noqa: F403
