#!/usr/bin/env bash
# The scanners and the hook manager that tests/scanners and tests/acting drive.
set -euo pipefail

python3 -m venv "$TEST_TOOLS/scanners-venv/env"
"$TEST_TOOLS/scanners-venv/env/bin/pip" install --quiet semgrep pre-commit ruff
mkdir -p "$TEST_TOOLS/scanners/bin"
ln -sf "$TEST_TOOLS"/scanners-venv/env/bin/{semgrep,pysemgrep,pre-commit,ruff} "$TEST_TOOLS/scanners/bin"

npm install --silent --global --prefix "$TEST_TOOLS/eslint" eslint
micromamba create --quiet --yes --prefix "$TEST_TOOLS/osv-scanner" --channel conda-forge osv-scanner
apt-get install --quiet --yes openssh-client
