"""What a worker does at each stage of a run. Only workers import these modules, since some load heavy libraries."""
