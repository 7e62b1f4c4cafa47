# Reviews, and uploads the findings to code scanning in place of inline comments.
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
      actions: read # The upload reads its own run, in a private repository.
      contents: read
      pull-requests: write # Post the summary.
      security-events: write # Upload the findings.
    steps:
      - id: review
        uses: OWNER/breakswhen@COMMIT
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          settings: |
            pull_requests.inline = false
      - if: ${{ !cancelled() && steps.review.outputs.sarif-file }}
        uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
        with:
          sarif_file: ${{ steps.review.outputs.sarif-file }}
          category: breakswhen
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ steps.review.outputs.commit }}
