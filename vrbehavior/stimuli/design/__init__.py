"""A new study's plan: balanced trial lists, meshes, a logger and a study file."""
