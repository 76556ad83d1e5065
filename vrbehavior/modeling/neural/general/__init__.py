"""The agent ``neural-general``, for chains of cubes in any style, turned about any axis."""
