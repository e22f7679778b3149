# Prefect's server on PostgreSQL, and a worker that tells PHOTOS nightly: see docs/operations.md.
name: photale

x-photale: &photale
  build: .
  init: true
  restart: unless-stopped

x-private: &private
  DO_NOT_TRACK: "1"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: photale
  AWS_SECRET_ACCESS_KEY: ${PHOTALE_PASSWORD:?choose one and put it in .env}

x-client: &client
  <<: [*private, *s3-keys]
  PREFECT_API_URL: http://server:4200/api
  PREFECT_API_AUTH_STRING: photale:${PHOTALE_PASSWORD}
  PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
  AWS_ENDPOINT_URL: http://s3:8333
  PHOTALE_STORE: ${STORE:-/data/store}
  PHOTALE_PHOTOS: /photos
  PHOTALE_GENERATE_ON: ${GENERATE_ON:-}

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

x-worker: &worker
  <<: *photale
  environment: *client
  depends_on:
    deploy: {condition: service_completed_successfully}
  volumes:
    - {type: bind, source: "${PHOTOS:?name your folder of photos in .env}", target: /photos, read_only: true}
    - store:/data
    - models:/cache
  healthcheck:
    <<: *patience
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/health')"]

services:
  postgres:
    image: postgres:18
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one and put it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *patience
      # Over TCP: while the image makes its database, a passing server answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=prefect]

  server:
    <<: *photale
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      <<: *private
      PREFECT_SERVER_API_AUTH_STRING: photale:${PHOTALE_PASSWORD}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${POSTGRES_PASSWORD}
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /cache/prefect-ui
    depends_on:
      postgres: {condition: service_healthy}
    ports:
      - 127.0.0.1:4200:4200
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:4200/api/health')"]

  deploy:
    <<: *photale
    restart: "no"
    command: sh -c "python -m photale.flows.pools && prefect --no-prompt deploy --all"
    environment: *client
    depends_on:
      server: {condition: service_healthy}

  worker:
    <<: *worker
    command: prefect worker start --pool photale --limit 1 --with-healthcheck

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args: {EXTRAS: "gpu,s3"}
    command: prefect worker start --pool photale-gpu --limit 1 --with-healthcheck
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  s3:
    image: chrislusf/seaweedfs:4.18
    profiles: [s3]
    restart: unless-stopped
    # Only the S3 port asks for a password, so the others stay inside the container.
    command: >-
      server -dir=/data -ip=127.0.0.1 -volume.max=0 -master.volumeSizeLimitMB=1024
      -master.volumePreallocate=false -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0
    environment: *s3-keys
    ports:
      - 127.0.0.1:8333:8333
    volumes:
      - s3:/data
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

volumes:
  postgres:
  store:
  models:
  s3:
