"""A whole installation in one zip, in a form that suits SQLite and PostgreSQL, a disk and S3 alike.

manifest.json        the schema, and how many rows and files there are
tables/NAME.jsonl    a list of values for each row
files/PATH           the stored files
"""

FORMAT = "diavlo-backup-1"
MANIFEST = "manifest.json"
FILES = "files/"


class BackupError(Exception):
    """The message is shown to users."""
