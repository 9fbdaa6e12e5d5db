"""Queued jobs: the Celery app, one module per kind of job, and the `Client` that submits them."""

QUEUES = ("ingest", "fit", "extract", "evaluate")
"""Each kind of job has a queue, a Celery task and a module of its name."""
