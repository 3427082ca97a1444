"""From a fault to a fixed file: the Problems and Predicates panels, and what the Export menu gains."""
