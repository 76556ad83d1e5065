"""Figures of a Comparison."""
