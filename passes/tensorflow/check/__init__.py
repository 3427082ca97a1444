"""What `check` finds only in TensorFlow graphs."""
