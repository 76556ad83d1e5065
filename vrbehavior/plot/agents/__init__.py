"""Figures of what an agent sees and does."""
