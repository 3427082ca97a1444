"""The Dash app: `shell` is the frame, and each other module adds a panel, a route or a mode to it."""
