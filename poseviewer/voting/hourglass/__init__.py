"""A small convolutional network that reads dense features, and learns from few labels in seconds."""
