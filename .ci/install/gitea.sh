#!/usr/bin/env bash
# Gitea, which the tests start on a port of their own.
set -euo pipefail
micromamba create --quiet --yes --prefix "$TEST_TOOLS/gitea" --channel conda-forge gitea=1.25.5
