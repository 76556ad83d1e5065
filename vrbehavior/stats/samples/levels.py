"""Moved to ``grouping``."""

from vrbehavior.stats.grouping.levels import *  # noqa: F403
