"""The Learn view: lessons, the playground, and the outline of any graph."""
