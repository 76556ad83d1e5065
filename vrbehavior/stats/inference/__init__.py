"""Tests of hypotheses on participants' scores, and their power."""
