"""Find the logs among the files and folders that a user names."""
