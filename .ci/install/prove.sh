#!/usr/bin/env bash
# The sandbox, and the toolchains that tests/prove runs inside it.
set -euo pipefail

apt-get install --quiet --yes --no-install-recommends bubblewrap
micromamba create --quiet --yes --prefix "$TEST_TOOLS/go" --channel conda-forge go-nocgo
for compiler in typescript@5 esbuild; do
    npm install --silent --no-package-lock --prefix "$TEST_TOOLS/compilers/${compiler%@*}" "$compiler"
done
