"""What agents and people do, played through the hooks and judged by the checker's own command.

    python -m benchmarks.differential --server ty --steps 5000 --seed 1 [--faults] [--on sandbox]

A run is many short sequences, each on a fresh project. The oracle shares no code with lspgate: it
knows who made each step because it made it, and it knows an error by the tag on its line.
"""
