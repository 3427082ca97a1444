"""From groups to a picture: boxes, lines, colours and the legend."""
