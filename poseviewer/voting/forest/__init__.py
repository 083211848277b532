"""Dense features with Hough forests for a codebook: landmarks in a box, and people in a frame."""
