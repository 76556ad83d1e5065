"""Figures of response times, answers and actions."""
