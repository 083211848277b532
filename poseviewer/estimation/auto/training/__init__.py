"""How the lifting network is learned from motion capture, in NumPy alone."""
