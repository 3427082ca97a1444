"""The Run view: a run's settings, its steps on the debugger, its explanations and its charts."""
