"""From bytes to named columns of text."""
