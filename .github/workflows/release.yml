name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release

jobs:
  release:
    name: Build, attest and publish
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # To create the release.
      id-token: write # To sign the attestation.
      attestations: write # To store it.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: scripts/test
      - name: Check that the tag is the version
        run: test "$(.venv/bin/breakswhen --version)" = "breakswhen, version ${GITHUB_REF_NAME#v}"
      - run: pipx run build
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-path: dist/*
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
