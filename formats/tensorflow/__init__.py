"""GraphDef, and the files that hold one."""
