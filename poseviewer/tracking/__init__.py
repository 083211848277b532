"""Optical-flow propagation, following people and label checks."""
