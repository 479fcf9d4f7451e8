"""The second paper's estimator: penalised fusion of a nested mixture, objective (2.1)."""
