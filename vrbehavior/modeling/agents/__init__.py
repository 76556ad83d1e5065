"""The agents, apart from their neural networks, and the parts that they share."""
