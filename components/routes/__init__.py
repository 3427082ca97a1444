"""The routes that the page calls directly, where a Dash callback would be too slow or too small."""
