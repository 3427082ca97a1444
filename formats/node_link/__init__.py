"""Node-link JSON and networkx graphs."""
