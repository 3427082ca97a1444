"""What explains control flow: a small compiler, samples, pseudo-code and lessons."""
