"""GraphEngine's dumps."""
