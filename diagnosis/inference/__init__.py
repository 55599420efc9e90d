"""What we ask of models, and their stored replies."""
