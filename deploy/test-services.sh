#!/usr/bin/env bash
# Starts two OpenSearch nodes, Postgres, PgBouncer and SeaweedFS on loopback, runs a command, and stops them.
#
#   deploy/test-services.sh cargo test --test services
#
# What is missing is installed first: OpenSearch and SeaweedFS from conda-forge (with micromamba),
# Postgres and PgBouncer from Debian. The command finds the servers in the TEST_* variables exported below.
set -euo pipefail

opensearch=${OPENSEARCH_PREFIX:-${TMPDIR:-/tmp}/matchbook-opensearch}
seaweedfs=${SEAWEEDFS_PREFIX:-${TMPDIR:-/tmp}/matchbook-seaweedfs}

[ -d "$opensearch/libexec/opensearch" ] || micromamba create -y -q -p "$opensearch" -c conda-forge opensearch
[ -x "$seaweedfs/bin/weed" ] || micromamba create -y -q -p "$seaweedfs" -c conda-forge seaweedfs
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || [ ! -x /usr/sbin/pgbouncer ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql pgbouncer
fi
postgres=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
mkdir -p "$opensearch"/libexec/opensearch/{plugins,extensions}

state=$(mktemp -d)
secret=secret-$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
export TEST_ELASTICSEARCH_URLS=http://127.0.0.1:9210,http://127.0.0.1:9211
export TEST_POSTGRES_URL=postgres://matchbook:$secret@127.0.0.1:5510/postgres?sslmode=disable TEST_POSTGRES_AUTHORITY=$state/authority.pem
export TEST_PGBOUNCER_URL=${TEST_POSTGRES_URL/:5510/:5511}
# No test may find the keys of whoever runs it.
unset "${!AWS_@}"
export AWS_CONFIG_FILE=$state/none AWS_SHARED_CREDENTIALS_FILE=$state/none
export TEST_S3_URL=http://127.0.0.1:8510 TEST_S3_BUCKET=matchbook TEST_S3_KEY=matchbook TEST_S3_SECRET=$secret

pids=()
stop() {
    # Nothing here is worth a clean shutdown. QUIT also makes Postgres end its children.
    [ -z "${postgres_pid:-}" ] || kill -QUIT "$postgres_pid" || true
    [ ${#pids[@]} = 0 ] || kill -KILL "${pids[@]}" || true
    wait
    rm -rf "$state"
} 2>/dev/null
trap stop EXIT

for node in 0 1; do
    mkdir "$state/node$node"
    cp -r "$opensearch/libexec/opensearch/config" "$state/node$node/"
    sed -i '/logs\//d' "$state/node$node/config/jvm.options" # these would log inside the installation
done
mkdir "$state/s3"
echo "$secret" >"$state/password"
cat >"$state/s3.json" <<JSON
{"identities": [{"name": "tests", "actions": ["Admin", "Read", "Write", "List"],
  "credentials": [{"accessKey": "$TEST_S3_KEY", "secretKey": "$secret"}]}]}
JSON

echo "\"matchbook\" \"$secret\"" >"$state/pgbouncer.users"
cat >"$state/pgbouncer.ini" <<INI
[databases]
postgres = host=127.0.0.1 port=5510
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = 5511
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $state/pgbouncer.users
pool_mode = transaction
INI

certify() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "$@" 2>/dev/null; }
certify -subj /CN=authority -keyout "$state/authority.key" -out "$state/authority.pem"
certify -subj /CN=postgres -keyout "$state/postgres.key" -out "$state/postgres.pem" \
    -CA "$state/authority.pem" -CAkey "$state/authority.key" \
    -addext basicConstraints=CA:false -addext subjectAltName=IP:127.0.0.1

unprivileged=(env -C "$state")
if [ "$(id -u)" = 0 ]; then # OpenSearch and Postgres refuse to run as root
    chown -R nobody "$state"
    unprivileged+=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi

for node in 0 1; do
    OPENSEARCH_JAVA_HOME=$opensearch/lib/jvm OPENSEARCH_PATH_CONF=$state/node$node/config \
        OPENSEARCH_TMPDIR=$state/node$node OPENSEARCH_JAVA_OPTS='-Xms512m -Xmx512m -XX:TieredStopAtLevel=1' \
        "${unprivileged[@]}" "$opensearch/libexec/opensearch/bin/opensearch" \
        -E cluster.name="tests-${state##*.}" -E node.name="node$node" -E network.host=127.0.0.1 \
        -E http.port="921$node" -E transport.port="931$node" \
        -E discovery.seed_hosts=127.0.0.1:9310 -E cluster.initial_cluster_manager_nodes=node0 \
        -E path.data="$state/node$node/data" -E path.logs="$state/node$node/logs" \
        -E cluster.routing.allocation.disk.threshold_enabled=false >"$state/opensearch$node.log" 2>&1 &
    pids+=($!)
done

"${unprivileged[@]}" "$seaweedfs/bin/weed" -logdir="$state/s3" server -dir="$state/s3" -ip=127.0.0.1 \
    -master.telemetry=false -master.volumeSizeLimitMB=256 -volume.max=32 \
    -s3 -s3.config="$state/s3.json" -s3.port.iceberg=0 \
    -s3.localSocket="$state/s3.sock" -filer.localSocket="$state/filer.sock" \
    -s3.port=8510 -master.port=8511 -volume.port=8512 -filer.port=8513 \
    -s3.port.grpc=8520 -master.port.grpc=8521 -volume.port.grpc=8522 -filer.port.grpc=8523 >"$state/s3.log" 2>&1 &
pids+=($!)

"${unprivileged[@]}" "$postgres/initdb" --no-sync -D "$state/postgres" -E UTF8 --locale=C \
    -U matchbook -A scram-sha-256 --pwfile="$state/password" >/dev/null
"${unprivileged[@]}" "$postgres/postgres" -D "$state/postgres" -h 127.0.0.1 -p 5510 -k "$state" -c timezone=Atlantic/Reykjavik \
    -c ssl=on -c ssl_cert_file="$state/postgres.pem" -c ssl_key_file="$state/postgres.key" >"$state/postgres.log" 2>&1 &
postgres_pid=$!
"${unprivileged[@]}" /usr/sbin/pgbouncer "$state/pgbouncer.ini" >"$state/pgbouncer.log" 2>&1 &
pids+=($!)

await() { # LOG COMMAND...
    local deadline=$((SECONDS + 240))
    until "${@:2}" >/dev/null 2>&1; do
        if [ $SECONDS -gt $deadline ] || ! kill -0 "${pids[@]}" "$postgres_pid" 2>/dev/null; then
            echo "error: a server did not start. The end of $1:" >&2
            tail -30 "$state/$1" >&2
            exit 2
        fi
        sleep 1
    done
}
request() { curl -fs --noproxy '*' --max-time 10 "$@"; }
await postgres.log "$postgres/psql" "$TEST_POSTGRES_URL" -c 'SELECT 1'
await pgbouncer.log "$postgres/psql" "$TEST_PGBOUNCER_URL" -c 'SELECT 1'
await s3.log request -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u "$TEST_S3_KEY:$secret" "$TEST_S3_URL/$TEST_S3_BUCKET"
for node in 0 1; do
    await "opensearch$node.log" request "http://127.0.0.1:921$node/_cluster/health?wait_for_nodes=2&timeout=5s"
done

PATH=$postgres:$PATH "$@"
