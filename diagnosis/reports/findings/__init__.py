"""The exhibits and headlines of one run."""
