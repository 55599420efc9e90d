"""What a model really knows."""
