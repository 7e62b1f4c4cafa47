# One workflow with an organisation's settings. Each repository calls it as in reusable-caller.yml.
name: Shared review

on:
  workflow_call:
    secrets:
      anthropic-api-key:
        required: false

permissions: {}

jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency:
      group: breakswhen-review-${{ github.event.pull_request.number }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    permissions:
      contents: read
      pull-requests: write # Post the review.
    steps:
      - uses: OWNER/breakswhen@COMMIT
        with:
          anthropic-api-key: ${{ secrets.anthropic-api-key }}
          settings: |
            max_cost = 1
            github.guidelines = "https://example.com/review-guidelines.md"
