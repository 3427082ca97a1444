"""Turns a graph and what the passes found into pictures, text and charts. It knows nothing of Dash."""
