# A fleet on one machine. Copy .env.example to .env and fill it in, then:
#   docker compose up --detach --scale worker=3
name: proofmill

x-broker: &broker
  PROOFMILL_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

x-database: &database
  PROOFMILL_DATABASE_URL: postgresql://proofmill:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/proofmill

x-proofmill: &proofmill
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  redis:
    image: redis:7-alpine
    # It holds only job ids, which the database can send again, so nothing is saved.
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?set it in .env}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    ports: ["${FLEET_ADDRESS:-127.0.0.1}:6379:6379"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  postgres:
    image: postgres:15-alpine
    environment:
      POSTGRES_USER: proofmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_DB: proofmill
    volumes: ["database:/var/lib/postgresql/data"]
    ports: ["${FLEET_ADDRESS:-127.0.0.1}:5432:5432"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, which the image opens only once its first set-up is over.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, proofmill]
      interval: 5s
      start_period: 60s

  migrate:
    <<: *proofmill
    command: [producer, migrate]
    environment: *database
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *proofmill
    command: [producer, worker, --concurrency, "${WORKER_CONCURRENCY:-64}"]
    env_file: [{ path: .env, required: false }] # The keys.
    environment:
      <<: [*broker, *database]
    depends_on:
      redis: { condition: service_healthy }
      postgres: { condition: service_healthy }
      migrate: { condition: service_completed_successfully }
    # A call may run for two hours, and one that is cut off is paid for and lost.
    stop_grace_period: 2h5m
    restart: unless-stopped
    healthcheck:
      test: [CMD, producer, doctor]
      interval: 60s
      start_period: 60s

  flower:
    <<: *proofmill
    command: [producer, flower, --address, 0.0.0.0]
    environment:
      <<: *broker
      PROOFMILL_FLOWER_PASSWORD: ${PROOFMILL_FLOWER_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5555:5555"]
    depends_on:
      redis: { condition: service_healthy }
    restart: unless-stopped
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5555/healthcheck')"]
      interval: 30s

volumes:
  database:
