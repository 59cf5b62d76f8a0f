#!/usr/bin/env bash
# Writes to dist/ the wheel, the source distribution and an archive of the binary, with their checksums.
# It needs the tools of python/requirements.txt on the PATH: `make dist` sees to that.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build=(maturin build --release)
# zig links against glibc 2.17, whatever this machine has.
[ "$(uname)" != Linux ] || build+=(--zig --compatibility manylinux2014)

rm -rf dist
"${build[@]}" --out dist
maturin sdist --out dist

# maturin links the binary in the same way, and so reuses all that it compiled for the wheel. It refuses to build one
# beside a pyproject.toml that declares a command, so it is shown the checkout without that file.
mkdir "$scratch/sources"
ln -s "$PWD"/* "$scratch/sources"
rm "$scratch"/sources/{pyproject.toml,Cargo.toml}
cp -p Cargo.toml "$scratch/sources"
(cd "$scratch/sources" && "${build[@]}" --locked --bindings bin --features mimalloc/local_dynamic_tls --out "$scratch")
python3 -m zipfile --extract "$scratch"/*.whl "$scratch/unpacked"
version=$(cargo pkgid | sed 's/.*[@#]//')
name=matchbook-$version-$(rustc --print host-tuple)
mkdir "$scratch/$name"
install "$scratch"/unpacked/*.data/scripts/matchbook* "$scratch/$name"
cp README.md LICENSE "$scratch/$name"
tar --create --gzip --file "dist/$name.tar.gz" --directory "$scratch" "$name"

cd dist
shasum --algorithm 256 -- * >"$scratch/SHA256SUMS"
install -m 644 "$scratch/SHA256SUMS" .
cat SHA256SUMS
