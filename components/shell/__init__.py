"""The frame of the app: state, caches, extension points, layout and the server."""
