"""What explains control flow: a small compiler, samples and lessons."""
