"""Shepard-Metzler objects, their pictures and lists of trials. Nothing here knows an agent."""
