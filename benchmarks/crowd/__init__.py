"""A crowd of participants against `diavlo serve` on loopback. Needs `pip install -e '.[crowd]'`.

    python -m benchmarks.crowd [--people 500] [--seconds 300] [--home FOLDER]

They arrive from Prolific within a minute, all from one address behind an HTTPS proxy, and work on a new study of the
dataset that benchmarks.scale builds. --home and DATABASE_URL are as there. Exits with 1 on an error or a lost save.
"""
