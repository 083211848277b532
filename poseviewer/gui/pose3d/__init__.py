"""The 3D workspace: motion, reconstruction, the search, comparisons and priors."""
