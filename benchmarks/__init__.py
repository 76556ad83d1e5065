"""Measurements of speed, memory and calibration. Run each with ``python -m benchmarks.NAME``."""
