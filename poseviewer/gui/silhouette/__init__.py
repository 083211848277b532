"""The silhouette tracker's stages in the window, and the choice and training of its model."""
