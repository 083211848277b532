"""Codebooks, shape models, strategies, vote maps and person detection."""
