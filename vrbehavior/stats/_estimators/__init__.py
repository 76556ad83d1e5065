"""Estimators that take arrays and return numbers."""
