#!/usr/bin/env bash
# The JSON schema of SARIF 2.1.0, as Microsoft publishes it for its own tests.
set -euo pipefail

mkdir -p "$TEST_TOOLS/sarif"
cd "$TEST_TOOLS/sarif"
archive=$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)
tar -xzf "$archive" -O package/lib/schemas/sarif-2.1.0-rtm.5.json >schema.json
rm "$archive"
