"""``vrbehavior run``: serve a plan's task to a browser, and keep what comes back."""
