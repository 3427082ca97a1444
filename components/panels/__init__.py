"""One panel a module, with its callbacks beside it."""
