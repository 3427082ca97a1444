"""File to graph and back, one format a module."""
