"""The trials behind a result: which are chosen, how they are grouped, and each person's score."""
