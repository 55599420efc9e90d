"""Building causal graphs, and scoring reasoning against them."""
