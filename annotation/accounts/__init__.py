"""Researchers, admins and their invitations."""
