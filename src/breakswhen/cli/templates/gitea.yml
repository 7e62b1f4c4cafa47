# For Gitea (.gitea/workflows/) and Forgejo (.forgejo/workflows/). It reviews every pull request and obeys
# comments. A fork's is only read, as data, so add no step that checks it out.
name: Review

on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  issue_comment:
    types: [created]

jobs:
  review:
    # Gitea runs jobs side by side, so an edit of the description alone must not start a second review.
    # The rest only saves starting a runner. breakswhen itself checks who may give a command.
    if: >-
      (github.event.action != 'edited' || github.event.changes.title || github.event.changes.ref)
      && (!github.event.comment
      || (github.event.issue.pull_request && !startsWith(github.event.comment.body, '<!-- breakswhen')))
    runs-on: ubuntu-latest # Any label of a runner that starts containers.
    container: python:3.13
    timeout-minutes: 20
    steps:
      - name: Install
        env:
          SOURCE: https://HOST/OWNER/breakswhen.git
          COMMIT: COMMIT
        run: |
          git init --quiet tool
          git -C tool fetch --quiet --depth 1 "$SOURCE" "$COMMIT"
          git -C tool checkout --quiet FETCH_HEAD
          python3 -m venv venv
          venv/bin/pip install --quiet --require-hashes --only-binary :all: -r tool/action-requirements.txt

      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GITEA_TOKEN: ${{ secrets.REVIEW_TOKEN }}
        run: PYTHONPATH=tool/src venv/bin/python -P -m breakswhen action
