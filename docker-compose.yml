# docs/deployment.md says what to put in .env first.
name: diavlo

x-service: &service
  restart: unless-stopped
  # Unlike the default, this driver rotates its files.
  logging: { driver: local }

# Workers and the sweeper touch this file every 5 s while the database and Redis answer.
x-at-work: &at-work
  test: ["CMD-SHELL", "find /tmp/healthy -mmin -1 | grep -q ."]
  interval: 15s
  start_period: 60s

# A variable with no value here is taken from .env, if it is there.
x-diavlo: &diavlo
  <<: *service
  build: .
  init: true
  environment: &environment
    DATABASE_URL: postgres://diavlo@postgres/diavlo
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
    DIAVLO_SECRET_KEY: ${DIAVLO_SECRET_KEY:?Set DIAVLO_SECRET_KEY in .env}
    DIAVLO_PUBLIC_URL: ${DIAVLO_PUBLIC_URL:-http://127.0.0.1:8000}
    DIAVLO_PROFILE: ${DIAVLO_PROFILE:-compact}
    DIAVLO_S3_BUCKET:
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
  volumes:
    - data:/data
    - models:/models
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    <<: *service
    image: postgres:17
    # The keepalives free the locks of a worker whose machine has vanished.
    command: >-
      postgres -c max_connections=200
      -c tcp_keepalives_idle=15 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3
    environment:
      POSTGRES_USER: diavlo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "diavlo"]
      interval: 5s
      retries: 12

  # It only wakes workers, so it needs no volume.
  redis:
    <<: *service
    image: redis:7
    command: ["redis-server", "--save", "", "--maxmemory-policy", "noeviction"]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s
      retries: 12

  migrate:
    <<: *diavlo
    restart: "no"
    command: ["migrate"]
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *diavlo
    command: ["serve", "--host", "0.0.0.0", "--port", "8000"]
    environment:
      <<: *environment
      PROLIFIC_API_TOKEN:
      PROLIFIC_API_URL:
    ports:
      - "127.0.0.1:8000:8000"
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health/')"]
      interval: 15s
      start_period: 30s

  model-worker:
    <<: *diavlo
    command: ["worker", "--queue", "model", "--health-file", "/tmp/healthy"]
    healthcheck: *at-work
    environment:
      <<: *environment
      DIAVLO_DEVICE:
      DIAVLO_ENDPOINT_API_KEY:
      DIAVLO_ENDPOINT_CONCURRENCY:
      DIAVLO_ENDPOINT_TIMEOUT:
      HF_TOKEN:
      HF_HUB_OFFLINE:

  statistics-worker:
    <<: *diavlo
    command: ["worker", "--queue", "statistics", "--health-file", "/tmp/healthy"]
    healthcheck: *at-work

  sweeper:
    <<: *diavlo
    command: ["sweep", "--health-file", "/tmp/healthy"]
    healthcheck: *at-work

volumes:
  data:
  models:
  postgres:
