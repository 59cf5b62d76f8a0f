# Start with `make up`, which writes the secrets to .env and creates the mounted folders.
name: matchbook

services:
  matchbook:
    build: .
    image: matchbook
    init: true
    restart: unless-stopped
    # The owner of the mounted folders.
    user: "${MATCHBOOK_USER:?run make up}"
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:${MATCHBOOK_PORT:-8081}:8081"]
    environment:
      MATCHBOOK_TOKEN: ${MATCHBOOK_TOKEN:?run make up}
      MATCHBOOK_ALLOW_HOST: ${MATCHBOOK_ALLOW_HOST:-localhost}
      ELASTICSEARCH_URL: http://elastic:${ELASTIC_PASSWORD:?run make up}@elasticsearch:9200
      POSTGRES_URL: postgres://matchbook:${POSTGRES_PASSWORD:?run make up}@postgres:5432/matchbook
    volumes:
      - ./conf:/workspace/conf
      - ./projects:/workspace/projects
      - ./upload:/workspace/upload
      - ./referential_data:/workspace/referential_data
      - ./models:/workspace/models
      - ./.matchbook:/workspace/.matchbook
    stop_grace_period: 30s
    depends_on:
      elasticsearch: {condition: service_healthy}
      postgres: {condition: service_healthy}

  elasticsearch:
    build: {context: deploy, dockerfile: elasticsearch.Dockerfile}
    image: matchbook-elasticsearch
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      xpack.ml.enabled: "false"
      ingest.geoip.downloader.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?run make up}
      ES_JAVA_OPTS: -Xms${ELASTICSEARCH_HEAP:-1g} -Xmx${ELASTICSEARCH_HEAP:-1g}
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    healthcheck:
      test: curl -fs -u "elastic:$$ELASTIC_PASSWORD" 'http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=3s'
      interval: 5s
      timeout: 5s
      start_period: 3m

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: matchbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: the server that runs while the database is first made listens only on its socket.
      test: pg_isready -h 127.0.0.1 -U matchbook
      interval: 5s
      timeout: 5s
      start_period: 1m

volumes:
  elasticsearch:
  postgres:
