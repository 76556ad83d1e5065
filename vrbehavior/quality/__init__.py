"""Judge the data. ``checks.py`` holds the one table of checks, and ``judging.py`` applies it."""
