"""Queued jobs: the Celery app, one module per kind of job, and the `Client` that submits them."""

KINDS = ("ingest", "count", "fit", "embed", "extract", "evaluate")
"""Each kind of job has a Celery task and a module of its name, and a queue too, except that `count` shares `fit`'s."""
TORCH_QUEUE = "embed-torch"
"""For the embed jobs whose encoder needs the extra `torch`."""
QUEUES = (*(kind for kind in KINDS if kind != "count"), TORCH_QUEUE)
TORCH_ADVICE = 'run `pip install ".[torch]"` in keymill\'s folder'

NO_LIBRARY = "none"
