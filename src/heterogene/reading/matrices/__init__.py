"""Matrices of measurements, in each format."""
