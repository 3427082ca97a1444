"""The pass engine, and one analysis or rewrite a module."""
