"""Clinical tables, and their join to the samples."""
