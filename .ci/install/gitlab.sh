#!/usr/bin/env bash
# Replies of gitlab.com, as recorded for the tests of the library ogr, and a runner of GitLab CI files.
set -euo pipefail

rm -rf "$TEST_TOOLS/gitlab-recordings"
mkdir -p "$TEST_TOOLS/gitlab-recordings"
cd "$TEST_TOOLS/gitlab-recordings"
python3 -m venv pip
pip/bin/pip download --quiet --no-deps --no-binary ogr ogr==0.61.1
tar -xzf ogr-*.tar.gz --strip-components=5 --wildcards '*/tests/integration/gitlab/test_data'
rm -r pip ogr-*.tar.gz

DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends rsync
# It needs a newer Node.js than Debian's, which is kept where no other test finds it.
micromamba create --quiet --yes --prefix "$TEST_TOOLS/gitlab-ci-local/node" --channel conda-forge nodejs=24
npm install --silent --global --prefix "$TEST_TOOLS/gitlab-ci-local" gitlab-ci-local@4.75
