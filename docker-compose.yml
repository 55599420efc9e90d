# docs/deployment.md says what to put in .env first.
name: diavlo

x-diavlo: &diavlo
  build: .
  init: true
  restart: unless-stopped
  environment: &environment
    DATABASE_URL: postgres://diavlo@postgres/diavlo
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
    DIAVLO_SECRET_KEY: ${DIAVLO_SECRET_KEY:?Set DIAVLO_SECRET_KEY in .env}
    DIAVLO_PUBLIC_URL: ${DIAVLO_PUBLIC_URL:-http://127.0.0.1:8000}
    DIAVLO_PROFILE: ${DIAVLO_PROFILE:-compact}
  volumes:
    - data:/data
    - models:/models
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: ["postgres", "-c", "max_connections=200"]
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
    image: redis:7
    restart: unless-stopped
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
    environment:
      <<: *environment
      PROLIFIC_API_TOKEN: ${PROLIFIC_API_TOKEN:-}
    ports:
      - "127.0.0.1:8000:8000"
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health/')"]
      interval: 15s
      start_period: 30s

  model-worker:
    <<: *diavlo
    command: ["worker", "--queue", "model"]
    environment:
      <<: *environment
      DIAVLO_ENDPOINT_API_KEY: ${DIAVLO_ENDPOINT_API_KEY:-}
      HF_TOKEN: ${HF_TOKEN:-}

  statistics-worker:
    <<: *diavlo
    command: ["worker", "--queue", "statistics"]

  sweeper:
    <<: *diavlo
    command: ["sweep"]

volumes:
  data:
  models:
  postgres:
