# A head and six workers of four CPUs each, for 24 actors:
#
#   export RAY_AUTH_TOKEN=$(openssl rand -hex 32)
#   docker compose up --build --detach --wait --scale worker=6
#
# docs/cluster.md has the rest.
name: rootfence

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  shm_size: 512mb
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  secrets: [token]
  environment:
    RAY_AUTH_TOKEN_PATH: /run/secrets/token
    ROOTFENCE_HEAD: head
    ROOTFENCE_CPUS: ${ROOTFENCE_CPUS:-4}

x-health: &health
  interval: 15s
  timeout: 15s
  start_period: 90s
  retries: 4

services:
  head:
    <<: *node
    command: [python, -m, rootfence_workers.node, head, --dashboard-host, 0.0.0.0]
    ports: ["127.0.0.1:8265:8265"]
    volumes: ["results:/data", "kernels:/kernels"]
    healthcheck:
      <<: *health
      test: [CMD, python, -m, rootfence_workers.node, health, --jobs]

  worker:
    <<: *node
    command: [python, -m, rootfence_workers.node, worker]
    depends_on:
      head: {condition: service_healthy}
    volumes: ["kernels:/kernels"]
    healthcheck:
      <<: *health
      test: [CMD, python, -m, rootfence_workers.node, health]

volumes:
  results:
  kernels:

secrets:
  token:
    environment: RAY_AUTH_TOKEN
