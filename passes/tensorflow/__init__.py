"""The passes that are about TensorFlow's own wiring: frames, CondStates, devices."""
