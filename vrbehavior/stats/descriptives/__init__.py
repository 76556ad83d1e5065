"""Means, slopes and other descriptions of the data."""
