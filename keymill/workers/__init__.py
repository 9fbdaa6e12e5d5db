"""Queued jobs: the Celery app, one module per kind of job, and the `Client` that submits them."""

KINDS = ("ingest", "count", "fit", "embed", "extract", "evaluate", "explore")
"""Each kind has a Celery task, a module and a queue of its name, but `count` uses `fit`, and `explore` `embed`."""
TORCH_QUEUE = "torch"
"""For the jobs whose encoder or method needs the extra `torch`."""
QUEUES = (*(kind for kind in KINDS if kind not in ("count", "explore")), TORCH_QUEUE)
TORCH_ADVICE = 'run `pip install ".[torch]"` in keymill\'s folder'

NO_LIBRARY = "none"
