"""Write a study as a Motion-BIDS data set, by version 1.11 of the specification."""
