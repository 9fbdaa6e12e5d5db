FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /src/
COPY keymill /src/keymill
RUN pip install --no-cache-dir /src

RUN useradd --uid 10001 --create-home --home-dir /var/lib/keymill keymill
USER keymill
ENV KEYMILL_HOME=/var/lib/keymill PYTHONUNBUFFERED=1
WORKDIR /var/lib/keymill

ENTRYPOINT ["keymill"]
CMD ["--help"]
