"""The listing: code in place of a pane's picture, and the Outline."""
