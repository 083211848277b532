"""Scores of votes and poses, their tables and charts, and grids of experiments."""
