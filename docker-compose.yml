x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *confined
  profiles: [replicas]
  build: .
  environment:
    FACESPACE_API_KEY: ${FACESPACE_API_KEY:-}
    FACESPACE_DATABASE_URL: postgresql://facespace@postgres/facespace
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
  depends_on:
    postgres:
      condition: service_healthy

services:
  facespace:
    <<: *confined
    build: .
    ports:
      - "127.0.0.1:${FACESPACE_PORT:-8000}:8000"
    environment:
      FACESPACE_API_KEY: ${FACESPACE_API_KEY:-}
    volumes:
      - data:/data

  # docs/scaling.md explains the services below.
  proxy:
    <<: *confined
    profiles: [replicas]
    image: caddy:2-alpine
    cap_add: [NET_BIND_SERVICE] # the image's program does not start without it
    ports:
      - "127.0.0.1:${FACESPACE_PROXY_PORT:-8080}:8080"
    environment:
      PORT: "8080"
      REPLICAS: replica-1:8000 replica-2:8000
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
    depends_on: [replica-1, replica-2]

  replica-1: *replica

  replica-2: *replica

  postgres:
    profiles: [replicas]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: facespace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=facespace]
      interval: 2s
      retries: 60

volumes:
  data:
  postgres:
