"""The movement itself: its course over time, its main sequence, and its aim."""
