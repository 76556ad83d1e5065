"""Moved to ``grouping``."""

from vrbehavior.stats.grouping.scores import *  # noqa: F403
