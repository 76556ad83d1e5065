"""Find the files that may be logs, among the files and folders that a user names."""
