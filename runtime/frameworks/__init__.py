"""Other people's code. A framework is imported only here, inside a function that a worker process runs."""
