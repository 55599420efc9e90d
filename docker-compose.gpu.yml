# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  web:
    environment: &profile
      DIAVLO_PROFILE: ${DIAVLO_PROFILE:-paper}

  model-worker:
    environment: *profile
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
