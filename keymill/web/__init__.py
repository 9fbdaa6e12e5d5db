"""The REST API and the pages: thin layers over `Client` and the Python API."""
