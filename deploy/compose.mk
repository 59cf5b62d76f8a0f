# matchbook, Elasticsearch and Postgres in containers. See docs/deployment.md.

COMPOSE ?= docker compose
MOUNTED := conf projects upload referential_data models .matchbook
NATIVE := $(COMPOSE) -f docker-compose.yml -f deploy/native.yml

.PHONY: up down logs postgres elasticsearch secrets

up: secrets ## Start matchbook, Elasticsearch and Postgres in Docker
	@mkdir -p $(MOUNTED) && chmod 700 .matchbook
	@if [ "$$(id -u)" = 0 ]; then chown -R $(call setting,MATCHBOOK_USER) $(MOUNTED); fi
	$(COMPOSE) up --build --detach --wait
	@echo "Sign in at http://$$($(COMPOSE) port matchbook 8081)/login#token=$${MATCHBOOK_TOKEN:-$(call setting,MATCHBOOK_TOKEN)}"

down: secrets ## Stop the containers; their data stays
	$(COMPOSE) down

logs: secrets ## Follow the containers' logs
	$(COMPOSE) logs --follow --tail 100

postgres: secrets ## Start Postgres alone, for a matchbook outside Docker
	$(NATIVE) up --detach --wait postgres
	@echo "export POSTGRES_URL=postgres://matchbook:$(call setting,POSTGRES_PASSWORD)@127.0.0.1:5432/matchbook"

elasticsearch: secrets ## Start Elasticsearch alone, for a matchbook outside Docker
	$(NATIVE) up --build --detach --wait elasticsearch
	@echo "export ELASTICSEARCH_URL=http://elastic:$(call setting,ELASTIC_PASSWORD)@127.0.0.1:9200"

setting = $$(sed -n 's/^$(1)=//p' .env)

# Adds to .env what it lacks. The container never runs as root, even if make does.
secrets:
	@umask 077 && touch .env && chmod 600 .env
	@[ -z "$$(tail -c 1 .env)" ] || echo >> .env
	@for name in MATCHBOOK_TOKEN ELASTIC_PASSWORD POSTGRES_PASSWORD; do \
		grep -q "^$$name=" .env || echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >> .env; \
	done
	@grep -q '^MATCHBOOK_USER=' .env || echo "MATCHBOOK_USER=$$(id -u):$$(id -g)" | sed 's/=0:.*/=10001:10001/' >> .env
