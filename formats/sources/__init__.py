"""Where graphs come from: files, folders and archives."""
