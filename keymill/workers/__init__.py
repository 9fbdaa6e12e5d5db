"""Queued jobs: the Celery app, one module per kind of job, and the `Client` that submits them."""

KINDS = ("ingest", "fit", "embed", "extract", "evaluate")
"""Each kind of job has a queue, a Celery task and a module of its name."""
TORCH_QUEUE = "embed-torch"
"""For the embed jobs whose encoder needs the extra `torch`."""
QUEUES = (*KINDS, TORCH_QUEUE)
TORCH_ADVICE = 'run `pip install ".[torch]"` in keymill\'s folder'
