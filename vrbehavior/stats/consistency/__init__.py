"""How far a result holds across people, sessions and detectors."""
