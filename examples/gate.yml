# Reports the commit status `breakswhen`, for a branch rule to require. It answers the merge queue too.
name: Review

on:
  pull_request:
    # An edit or a label can lift a skip.
    types: [opened, reopened, synchronize, ready_for_review, edited, labeled, unlabeled]
  merge_group:

permissions: {}

jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency:
      group: breakswhen-review-${{ github.event.pull_request.number || github.ref }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    permissions:
      contents: read
      pull-requests: write # Post the review.
      statuses: write # Report the gate.
    steps:
      - uses: OWNER/breakswhen@COMMIT
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          fail-on: blocking
          settings: |
            github.check = true
