"""What reviewers do with causal graphs."""
