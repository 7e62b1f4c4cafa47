# The first half of reviewing forks by workflow_run. It has no secrets, and only has to finish.
name: Request a review

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, edited] # An edit can change the target.

permissions: {}

jobs:
  request:
    name: Request
    runs-on: ubuntu-latest
    timeout-minutes: 1
    concurrency:
      group: breakswhen-request-${{ github.event.pull_request.number }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    steps:
      - run: "true"
