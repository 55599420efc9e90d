"""Do the reasoning scores and the grounding check measure what they should?

python -m benchmarks.reasoning ranking [--set tuning]   # a faithful reasoning against an unrelated one
python -m benchmarks.reasoning ranking --dataset NAME   # a sample's reference rationale against another's
python -m benchmarks.reasoning calibrate                # attribution's threshold, from the tuning cases
python -m benchmarks.reasoning grounding DATASET        # the image-text check, on a dataset's SHOULD-KNOWs

cases.tsv is model-written. Its `reported` cases had no part in choosing the threshold or the prompts.
"""
