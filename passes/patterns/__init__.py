"""Recurring subgraph patterns."""
