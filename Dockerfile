FROM node:22-bookworm-slim AS workbench
WORKDIR /build/frontend
COPY frontend/package.json frontend/package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY frontend/ ./
COPY docs ../docs
COPY README.md ../
RUN npm run build

FROM rust:1.95-slim-bookworm AS program
WORKDIR /build
COPY . .
COPY --from=workbench /build/frontend/dist frontend/dist
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/build/target \
    cargo build --release --locked && cp target/release/matchbook /matchbook

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home matchbook \
    && install -d -o matchbook -m 1777 /workspace
COPY --from=program /matchbook /usr/local/bin/matchbook
USER 10001
WORKDIR /workspace
ENV MATCHBOOK_HOST=0.0.0.0
EXPOSE 8081
HEALTHCHECK --interval=5s --timeout=3s --start-period=30s \
    CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${MATCHBOOK_PORT:-8081} && printf 'GET /health HTTP/1.0\\r\\n\\r\\n' >&3 && head -1 <&3 | grep -q ' 200 '"]
ENTRYPOINT ["matchbook"]
CMD ["serve"]
