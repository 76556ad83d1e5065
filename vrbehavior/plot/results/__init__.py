"""Figures of the tables that ``stats.power`` and ``stats.sensitivity`` return."""
