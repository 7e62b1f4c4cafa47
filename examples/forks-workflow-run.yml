# The second half: reviews every pull request, a fork's too, with this repository's secrets.
# Add no step that checks out the pull request or downloads the first half's artifacts.
name: Review

on:
  workflow_run: # zizmor: ignore[dangerous-triggers] The fork is only read, as data.
    workflows: [Request a review]
    types: [completed]

permissions: {}

jobs:
  review:
    name: Review
    if: github.event.workflow_run.conclusion == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency:
      group: breakswhen-review-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: write # Post the review.
    steps:
      - uses: OWNER/breakswhen@COMMIT
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
