"""Other compilers' dumps, comparing two files, and pasted text."""
