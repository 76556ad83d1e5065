"""The networks. Weights are keyed by their attribute names, so keep those."""
