"""Other compilers' dumps as pipelines: each stage is a pass that turns the graph into the next file's."""
