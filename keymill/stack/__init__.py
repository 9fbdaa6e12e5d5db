"""The private stack: PostgreSQL, Redis, workers and Flower as background processes, without Docker."""
