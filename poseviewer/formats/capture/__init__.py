"""Motion capture: one module for each format, and how markers and rigs become the body."""
