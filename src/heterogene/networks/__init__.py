"""Nested Gaussian graphical models: groups, subgroups and their gene networks."""
