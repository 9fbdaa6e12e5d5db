"""keymill's own method. docs/auto.md describes it; `method.py` is the place to start reading."""
