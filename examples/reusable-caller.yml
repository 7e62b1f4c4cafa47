# Calls reusable.yml, which sets the timeout and the concurrency.
name: Review

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, edited] # An edit can change the target.

permissions: {}

jobs:
  review:
    name: Review
    uses: OWNER/.github/.github/workflows/reusable.yml@COMMIT
    permissions:
      contents: read
      pull-requests: write # Post the review.
    secrets:
      anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
