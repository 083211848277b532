"""What every other package needs: errors, progress, threads, kernels and files."""
