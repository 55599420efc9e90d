"""Time a sample's counterfactuals and effects three ways.

A: the paper's procedure. Stock `generate`, one image at a time, its subsets, and its estimator through EconML.
B: stock batched `generate` on our images, with our estimator.
C: DiaVLo's worker.

C runs in full. A and B are timed on a few of C's images and two DML splits, and the rest is extrapolated.
"""
