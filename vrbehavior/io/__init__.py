"""Readers for labs' files, and writers for results."""
