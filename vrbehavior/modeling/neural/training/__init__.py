"""The training loop that both agents share, with its optimisers and devices."""
