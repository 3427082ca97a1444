"""Checks a rewrite by running the graph before and after it. The outcome is evidence, not a proof."""
