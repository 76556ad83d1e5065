"""Join the trials of several files into one table, and complete its columns."""
