"""From a question and its photo to a minimal causal graph."""
