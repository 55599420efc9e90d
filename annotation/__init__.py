"""What people say a model should know."""
