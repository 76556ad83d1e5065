"""People against agents, on held-out participants, beside the human noise ceiling."""

from vrbehavior.comparison.comparing import compare
from vrbehavior.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
