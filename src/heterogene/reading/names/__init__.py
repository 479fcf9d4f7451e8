"""What the names of genes, samples and columns mean, and lists of them."""
