"""Studies, their participants, and the tasks that they do."""
