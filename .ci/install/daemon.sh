#!/usr/bin/env bash
# PostgreSQL, which the tests start on a port of their own, and systemd-analyze.
set -euo pipefail
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql systemd
