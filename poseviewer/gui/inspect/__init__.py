"""The Inspect workspace: features, words, votes and heatmaps."""
