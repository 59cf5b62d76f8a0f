# Added to docker-compose.yml by `make postgres` and `make elasticsearch`, for a matchbook outside Docker.
services:
  elasticsearch:
    ports: ["127.0.0.1:9200:9200"]
  postgres:
    ports: ["127.0.0.1:5432:5432"]
