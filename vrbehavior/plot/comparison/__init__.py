"""Figures of people beside models."""
