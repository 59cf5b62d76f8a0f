#!/usr/bin/env bash
# Installs matchbook in each of the ways that the README offers, and tries the result far from any source.
# Usage: tests/install.sh [package] [git] [pip] [clone] [dist]. Builds are unoptimised, and reuse the checkout's dependencies.
# `git`, `pip` and `clone` see only what is committed. `dist` tries what `make dist` wrote, and only if it is named.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
unset MATCHBOOK_SKIP_FRONTEND
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill -- -"$server"; rm -rf "$scratch"' EXIT

fail() {
    echo "install: $*" >&2
    exit 1
}

# Runs a command with every program of this machine but Node's.
without_node() {
    local folder
    if [ ! -d "$scratch/path" ]; then
        mkdir "$scratch/path"
        while read -r folder; do
            [ ! -d "$folder" ] || find "$folder/" -mindepth 1 -maxdepth 1 -exec ln -s -t "$scratch/path" {} + 2>/dev/null || true
        done <<<"${PATH//:/$'\n'}"
        rm -f "$scratch/path"/{node,nodejs,npm,npx}
    fi
    PATH=$scratch/path "$@"
}

# Starts a command that ends in `matchbook serve`, follows its sign-in link, and stops it.
try_workbench() {
    local log=$scratch/serve.log link script
    set -m
    "$@" >"$log" 2>&1 </dev/null &
    server=$!
    set +m
    until link=$(grep -o 'http://127.0.0.1:[0-9]*/login#token=.*' "$log"); do
        kill -0 "$server" 2>/dev/null || { server=; fail "$(cat "$log")"; }
        sleep 0.2
    done
    local site=${link%/login*} get=(curl --fail --silent --show-error --noproxy '*')
    script=$("${get[@]}" "$site/" | grep -o '/assets/[^"]*\.js' | head -1) || fail "the workbench is not in the binary"
    "${get[@]}" --output /dev/null "$site$script"
    "${get[@]}" -H "Authorization: Bearer ${link#*token=}" "$site/matchID/api/v0/datasets/demo_matches/review" \
        --output /dev/null
    kill -- -"$server"
    wait "$server" || true
    server=
}

# The binary alone, with an empty home folder and no other variable.
try_installed() {
    local alone=(env -i HOME="$scratch/$1" "$scratch/$1/bin/matchbook" -C "$scratch/$1/workspace")
    "${alone[@]}" init
    cat >"$scratch/$1/workspace/conf/builtin_recipes.yml" <<'YAML'
datasets:
  places: {connector: upload, table: places.csv}
recipes:
  places:
    input: demo_clients
    output: places
    steps:
      - map: {matchid_name_last_src: last_name, matchid_name_first_src: first_name, matchid_location_city_src: birth_town}
      - french_name_normalize:
      - french_city+dep:
YAML
    "${alone[@]}" --quiet run demo
    "${alone[@]}" --quiet run places
    grep -q 45234 "$scratch/$1/workspace/upload/places.csv" || fail "the built-in tables did not give Orléans its code"
    try_workbench "${alone[@]}" serve --port 0
}

# A virtual environment that has only matchbook: it links two tables, opens their review, and has the command.
try_python() {
    try_installed "$1"
    cd "$scratch/$1/workspace"
    env -i "$scratch/$1/bin/python" - <<'PYTHON'
import csv
import urllib.request

import matchbook as mb

clients, deaths = (list(csv.DictReader(open(f"upload/demo_{name}.csv"))) for name in ["clients", "deaths"])
result = mb.link(clients, deaths)
assert result.rows[2]["hit_death_id"] == "D0370"
with result.review(browser=False) as review:
    assert b"/assets/" in urllib.request.urlopen(review.url).read()
PYTHON
    cd "$checkout"
}

from_package() {
    make -C "$checkout" frontend/dist/index.html
    (cd "$checkout" && cargo package --quiet --locked --allow-dirty --no-verify)
    tar -xzf "$CARGO_TARGET_DIR"/package/matchbook-*.crate -C "$scratch"
    without_node cargo install --quiet --locked --debug --root "$scratch/package" --path "$scratch"/matchbook-*
    rm -r "$scratch"/matchbook-*
    try_installed package
}

from_git() {
    git clone --quiet --bare "$checkout" "$scratch/matchbook.git"
    cargo install --quiet --locked --debug --root "$scratch/git" --git "file://$scratch/matchbook.git" matchbook
    try_installed git
}

from_pip() {
    python3 -m venv "$scratch/pip"
    MATURIN_PEP517_ARGS="--profile dev" "$scratch/pip/bin/pip" install --quiet "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
    try_python pip
}

from_dist() {
    (cd "$checkout/dist" && shasum --check --quiet SHA256SUMS)
    python3 -m venv "$scratch/wheel"
    env -i "$scratch/wheel/bin/pip" install --quiet --no-index "$checkout"/dist/*.whl
    try_python wheel
    mkdir -p "$scratch/binary/bin"
    tar -xzf "$checkout"/dist/matchbook-*.tar.gz --strip-components 1 -C "$scratch/binary/bin"
    try_installed binary
}

from_clone() {
    git clone --quiet "$checkout" "$scratch/clone"
    cd "$scratch/clone"
    without_node cargo build --locked 2>"$scratch/build.log" && fail "a build with no Node left out the workbench"
    grep 'needs Node.js' "$scratch/build.log" || fail "$(cat "$scratch/build.log")"
    try_workbench env MATCHBOOK_PORT=0 make run PROFILE=dev
    [ -z "$(git status --porcelain)" ] || fail "make run left files that git does not ignore"
}

[ $# -gt 0 ] || set -- package git pip clone
for way in "$@"; do
    # Cargo gives every copy of the sources the same place in the target folder, and would trust another's build.
    [ "$way" = dist ] || cargo clean --quiet --manifest-path "$checkout/Cargo.toml" --package matchbook --package matchbook-python
    "from_$way"
    echo "install: $way works (after ${SECONDS}s)"
done
