"""What is particular to ONNX in `check`, `repair`, `pin` and `prune`, and its pass `inline`."""
