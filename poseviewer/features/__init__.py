"""SURF, SIFT and dense features."""
