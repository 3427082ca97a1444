"""Pictures and pages that stand alone: SVG, HTML and notebook output."""
