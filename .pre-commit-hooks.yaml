- id: breakswhen
  name: breakswhen
  description: Review the staged changes.
  entry: breakswhen review --staged
  args: [--fail-on, important]
  stages: [pre-commit]
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: breakswhen-push
  name: breakswhen
  description: Review the commits that are being pushed.
  # pre-commit names no range when a push includes the first commit, so then every file is new.
  entry: >-
    sh -c 'if [ -n "$PRE_COMMIT_FROM_REF" ];
    then breakswhen review --base "$PRE_COMMIT_FROM_REF" --head "$PRE_COMMIT_TO_REF" "$@";
    else git diff-tree -p --binary "$(git mktree </dev/null)" "${PRE_COMMIT_LOCAL_BRANCH:-HEAD}" -- |
    breakswhen review --diff - "$@"; fi' sh
  args: [--fail-on, important]
  stages: [pre-push]
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
