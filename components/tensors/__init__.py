"""Looking at a tensor, be it a weight or a value in a run."""
