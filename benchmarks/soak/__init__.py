"""Agents and readers in every kind of place on one real daemon, while things break around them.

    python -m benchmarks.soak --help

The seed fixes each conversation's moves and the faults, but not how they interleave.
"""
