"""Time every page, endpoint and model-free command, on a small dataset and on 10,000 samples. The worst come first.

    python -m benchmarks.scale [--parts PART ...] [--home FOLDER] [--samples N ...] [--only REGEX]

With --home, the data is built once and found there by later calls. DATABASE_URL, if set, must name a scratch database
on a server where more may be created.
"""
