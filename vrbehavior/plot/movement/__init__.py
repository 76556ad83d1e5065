"""Figures of the rotation over time."""
