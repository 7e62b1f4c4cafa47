# Reviews every pull request, a fork's too, with this repository's secrets. Add no step that checks it out.
# In a public repository, first allow this event under Settings > Actions > Policies.
name: Review

on:
  pull_request_target: # zizmor: ignore[dangerous-triggers] The fork is only read, as data.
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
