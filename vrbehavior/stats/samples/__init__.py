"""The former name of ``grouping``, until nothing imports it."""
