"""The rendered figure behind the sample data and the silhouette training."""
