"""Small helpers that know nothing of trials: arrays, angles, files, progress and settings."""
