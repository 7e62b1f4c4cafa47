# Posts under the name and picture of your own GitHub App. It needs to read contents and write pull requests.
name: Review

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, edited] # An edit can change the target.

permissions: {}

jobs:
  review:
    name: Review
    # Forks and Dependabot do not get the App's key.
    if: >-
      github.event.pull_request.head.repo.id == github.event.repository.id
      && github.event.pull_request.user.login != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency:
      group: breakswhen-review-${{ github.event.pull_request.number }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    steps:
      - id: app
        uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        with:
          client-id: ${{ vars.REVIEWER_CLIENT_ID }}
          private-key: ${{ secrets.REVIEWER_PRIVATE_KEY }}
          permission-contents: read
          permission-pull-requests: write
      - uses: OWNER/breakswhen@COMMIT
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          github-token: ${{ steps.app.outputs.token }}
          bot-login: ${{ steps.app.outputs.app-slug }}[bot]
