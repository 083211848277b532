"""Tracking one person from their silhouette, with a Rao-Blackwellised particle filter."""
