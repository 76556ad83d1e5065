"""The agents that need no PyTorch, and the parts that they share."""
