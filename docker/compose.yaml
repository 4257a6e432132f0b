# A team's server. docs/install.md says how to start it.
name: trainwright

# No service names its image, as builds that run side by side cannot write one tag. Their layers are still shared.
x-app: &app
  build: { context: .., dockerfile: docker/app.Dockerfile }
  init: true

x-data: &data
  DATABASE_URL: postgresql://trainwright:${SERVICE_SECRET:?Set SERVICE_SECRET in docker/.env}@postgres/trainwright
  REDIS_URL: redis://:${SERVICE_SECRET}@redis

x-runtime: &runtime
  build: { context: .., dockerfile: docker/runtime.Dockerfile, args: { TORCH_BUILD: "${TORCH_BUILD:-cu130}" } }
  restart: unless-stopped
  environment:
    RUNTIME_TOKEN: ${RUNTIME_TOKEN:?Set RUNTIME_TOKEN in docker/.env}
    HF_TOKEN: ${HF_TOKEN:-}
  volumes: [models:/home/runtime/.cache]

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: trainwright
      POSTGRES_PASSWORD: ${SERVICE_SECRET}
    volumes: [data:/var/lib/postgresql]
    healthcheck: { test: [CMD, pg_isready, --host=127.0.0.1, --username=trainwright], interval: 5s, retries: 20 }

  redis:
    image: redis:8
    restart: unless-stopped
    # Nothing is saved: the sweep rebuilds the queues from Postgres.
    command: [redis-server, --requirepass, "${SERVICE_SECRET}", --save, ""]

  migrate:
    <<: *app
    command: [node, apps/cli/bin/trainwright.mjs, migrate]
    environment: *data
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }

  web:
    <<: *app
    restart: unless-stopped
    command: [node_modules/.bin/next, start, apps/web, --hostname, 0.0.0.0, --port, "3000"]
    environment:
      <<: *data
      TRAINWRIGHT_PASSWORD: ${TRAINWRIGHT_PASSWORD:?Set TRAINWRIGHT_PASSWORD in docker/.env}
    ports: ["${PORT:-3000}:3000"]
    depends_on: &migrated
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/api/health').then((reply) => process.exit(+!reply.ok))"]

  # Workers share nothing but Postgres and Redis, so start as many as you like.
  worker:
    <<: *app
    restart: unless-stopped
    deploy: { replicas: "${TRAINWRIGHT_WORKERS:-2}" }
    environment:
      <<: *data
      RUNTIME_TOKEN: ${RUNTIME_TOKEN}
      POLICY_URL: https://policy:8000
      POLICY_PRICE_USD_PER_MILLION_TOKENS: "0"
      NODE_URLS: https://node:8000
      TINKER_RUNTIME_URL: ${TINKER_API_KEY:+https://tinker:8000}
      HEALTH_PORT: "8080"
      TRAINWRIGHT_SSH_KEY: /run/secrets/ssh-key
      # These come from docker/.env, if it sets them.
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      RUNPOD_API_KEY:
      HF_TOKEN:
      TRAINWRIGHT_SSH_HOSTS:
      TRAINWRIGHT_SLURM:
      TRAINWRIGHT_PRIME_RL:
      TRAINWRIGHT_WEBHOOK_URL:
      TRAINWRIGHT_TRACKERS:
      MLFLOW_TRACKING_URI:
      MLFLOW_TRACKING_TOKEN:
      MLFLOW_TRACKING_USERNAME:
      MLFLOW_TRACKING_PASSWORD:
      MLFLOW_EXPERIMENT_NAME:
      WANDB_API_KEY:
      WANDB_BASE_URL:
      WANDB_ENTITY:
      WANDB_PROJECT:
    secrets: [ssh-key]
    depends_on: *migrated
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080').then((reply) => process.exit(+!reply.ok))"]

  # A GPU is named by its index in nvidia-smi. Asked for by count, every service would get the first.
  node:
    <<: *runtime
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, device_ids: ["${NODE_GPU:-0}"], capabilities: [gpu] }]

  policy:
    <<: *runtime
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, device_ids: ["${POLICY_GPU:-0}"], capabilities: [gpu] }]

  tinker:
    <<: *runtime
    profiles: [tinker]
    build: { context: .., dockerfile: docker/runtime.Dockerfile, args: { REQUIREMENTS: requirements-tinker.txt } }
    command: [trainwright_runtime.on_tinker, --host=0.0.0.0, --port=8000, --tls, --cache=/tmp/weights]
    environment:
      RUNTIME_TOKEN: ${RUNTIME_TOKEN}
      TINKER_API_KEY: ${TINKER_API_KEY:-}
      TINKER_BASE_URL: ${TINKER_BASE_URL:-}
      TINKER_TELEMETRY: "0"

secrets:
  ssh-key: { file: ssh-key }

volumes:
  data:
  models:
