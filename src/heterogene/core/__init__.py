"""What every method shares: array types, labels, parallel tasks and progress."""
