# Reviews each pull request, and each push to it. A fork gets no secrets here, so it is skipped.
name: Review

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, edited] # An edit can change the target.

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
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
