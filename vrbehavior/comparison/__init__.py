"""People against agents, on held-out participants, beside the human noise ceiling."""

from vrbehavior.comparison.items import compare_items
from vrbehavior.comparison.result import Comparison
from vrbehavior.comparison.splits import compare

__all__ = ["Comparison", "compare", "compare_items"]
