# Obeys `@breakswhen ...`, and replies to findings. Give it the same inputs as the workflow that reviews.
name: Review comments

on:
  issue_comment: # zizmor: ignore[dangerous-triggers] A comment is only read, as data.
    types: [created]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  comment:
    name: Comment
    # This only saves starting a runner. breakswhen itself checks who may give a command.
    if: >-
      github.event.comment.user.type != 'Bot'
      && (github.event.issue.pull_request || github.event.pull_request)
      && (contains(github.event.comment.body, '@breakswhen') || github.event.comment.in_reply_to_id)
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # A group for each comment. In a shared one, a new comment would cancel the one that is waiting.
    concurrency:
      group: breakswhen-comment-${{ github.event_name }}-${{ github.event.comment.id }}
      cancel-in-progress: false
    permissions:
      contents: read
      pull-requests: write # Reply, react and post reviews.
    steps:
      - uses: OWNER/breakswhen@COMMIT
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
