#!/usr/bin/env bash
# GitHub's own descriptions of its API and events, the linters of workflows, and act to run one.
set -euo pipefail

mkdir -p "$TEST_TOOLS/github-descriptions"
cd "$TEST_TOOLS/github-descriptions"
unpack() {
    tar -xzf "$(npm pack --silent "@octokit/$1")" -O "package/$2" >"$3"
    rm -- *.tgz
}
unpack openapi@24.0.0 generated/api.github.com.json rest.json
unpack graphql-schema@16.0.0 schema.graphql schema.graphql
unpack webhooks-examples@7.6.1 api.github.com/index.json events.json

micromamba create --quiet --yes --prefix "$TEST_TOOLS/actionlint" --channel conda-forge actionlint=1.7.12 gh
micromamba create --quiet --yes --prefix "$TEST_TOOLS/act" --channel conda-forge act=0.2.87 uv
python3 -m venv "$TEST_TOOLS/zizmor-venv/env"
"$TEST_TOOLS/zizmor-venv/env/bin/pip" install --quiet zizmor==1.34.0
ln -sf "$TEST_TOOLS/zizmor-venv/env/bin/zizmor" "$TEST_TOOLS/actionlint/bin/zizmor"
