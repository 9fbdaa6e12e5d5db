# The system of `keymill up`, in containers. It needs three passwords and a token in .env: see docs/operations.md.
name: keymill

x-keymill: &keymill
  build: .
  init: true
  environment: &servers
    KEYMILL_DATABASE_URL: postgresql://keymill:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/keymill
    KEYMILL_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-checks: &checks
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 60s

x-worker: &worker
  <<: *keymill
  restart: unless-stopped
  stop_grace_period: 30s
  healthcheck:
    <<: *checks
    interval: 60s
    timeout: 30s
    test:
      - CMD-SHELL
      - celery --app keymill.workers.app inspect ping --timeout 5 --destination "worker@$$(hostname)"

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: keymill
      POSTGRES_DB: keymill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      # Over TCP, because the image's first start runs a temporary server on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, keymill]

  redis:
    image: redis:8
    user: redis
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    # The password stays off the command line. Nothing is saved: the database knows what is left to do.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass "$$REDISCLI_AUTH"
        save ""
        END
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  migrate:
    <<: *keymill
    command: [migrate]
    depends_on:
      postgres:
        condition: service_healthy

  worker:
    <<: *worker
    command: [worker, --name, worker, --processes, "${WORKER_PROCESSES:-1}",
              --queue, ingest, --queue, fit, --queue, extract, --queue, evaluate]
    deploy:
      replicas: ${WORKERS:-2}
    volumes:
      - home:/var/lib/keymill

  embedder:
    <<: *worker
    command: [worker, --name, worker, --queue, embed]
    deploy:
      replicas: ${EMBEDDERS:-1}
    volumes:
      - home:/var/lib/keymill
      - models:/var/cache/keymill

  # For encoders other than the default: docker compose --profile torch up --detach --build
  torch-embedder:
    <<: *worker
    profiles: [torch]
    build:
      context: .
      target: torch
      args:
        TORCH_BUILD: ${TORCH_BUILD:-cpu}
    command: [worker, --name, worker, --queue, torch]
    deploy:
      replicas: ${TORCH_EMBEDDERS:-1}
    volumes:
      - home:/var/lib/keymill
      - models:/var/cache/keymill
      # An encoder's folder has the same path here as in cli.
      - ${FILES:-.}:/files:ro

  flower:
    <<: *keymill
    command: [flower, --host, 0.0.0.0, --port, "5555"]
    restart: unless-stopped
    environment:
      <<: *servers
      KEYMILL_FLOWER_PASSWORD: ${FLOWER_PASSWORD:?set it in .env}
    ports:
      - 127.0.0.1:${FLOWER_HOST_PORT:-5555}:5555
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:5555/healthcheck")

  web:
    <<: *keymill
    command: [serve, --host, 0.0.0.0, --port, "8642"]
    restart: unless-stopped
    environment:
      <<: *servers
      KEYMILL_TOKEN: ${KEYMILL_TOKEN:?set it in .env}
      KEYMILL_HOSTS: ${KEYMILL_HOSTS:-}
      KEYMILL_ENCODERS: ${KEYMILL_ENCODERS:-}
      KEYMILL_FLOWER_URL: http://127.0.0.1:${FLOWER_HOST_PORT:-5555}
    ports:
      - 127.0.0.1:${WEB_HOST_PORT:-8642}:8642
    volumes:
      - home:/var/lib/keymill
      - models:/var/cache/keymill
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8642/api/health")

  # For single commands: docker compose run --rm cli ingest examples/papers.bib --collection demo
  cli:
    <<: *keymill
    profiles: [cli]
    working_dir: /files
    volumes:
      - home:/var/lib/keymill
      - models:/var/cache/keymill
      - ${FILES:-.}:/files:ro

volumes:
  database:
  home:
  models:
