"""Graphviz's DOT language."""
