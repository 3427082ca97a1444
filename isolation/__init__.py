"""The optional frameworks, and the worker process that keeps their code apart from ours."""
