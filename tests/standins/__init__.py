"""For DiaVLo in processes of its own: stand-ins for the helper models, and faults on demand."""
