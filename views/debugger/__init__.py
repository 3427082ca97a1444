"""A recorded pass or run, step by step."""
