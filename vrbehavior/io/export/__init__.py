"""Write tables for other programs."""
