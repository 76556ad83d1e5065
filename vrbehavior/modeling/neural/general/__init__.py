"""The general agent, which judges chains of cubes in any style, turned about any axis."""
