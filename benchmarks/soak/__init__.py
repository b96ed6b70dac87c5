"""Many conversations in three places on one real daemon, while things break around them.

    python -m benchmarks.soak [--calls N] [--conversations N] [--seed N] [--servers ID…]

The seed fixes each conversation's moves and the faults, but not how they interleave.
"""
