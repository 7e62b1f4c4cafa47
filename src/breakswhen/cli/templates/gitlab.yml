# Reviews each merge request, and each push to it. docs/gitlab.md says how to set it up.
spec:
  inputs:
    source:
      description: The git address of a repository that holds breakswhen.
      regex: ^[\w@+:./-]+$
    commit:
      description: The full id of the commit to run.
      regex: ^[0-9a-f]{40,64}$
    stage:
      default: test
    image:
      description: Any image with git, and Python 3.11 or later.
      default: python:3.13
---
breakswhen-review:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  needs: []
  interruptible: true
  timeout: 20m
  # Nothing of the merge request runs beside the secrets: no checkout, cache or default `before_script`.
  inherit:
    default: false
  variables:
    GIT_STRATEGY: none
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  script:
    - report="$PWD/gl-code-quality-report.json"
    - rm -f "$report"
    - cd "$(mktemp -d)"
    - git init --quiet tool
    - git -C tool fetch --quiet --depth 1 '$[[ inputs.source ]]' '$[[ inputs.commit ]]'
    - git -C tool checkout --quiet FETCH_HEAD
    - python3 -m venv venv
    - "venv/bin/pip install --quiet --require-hashes --only-binary :all: -r tool/action-requirements.txt"
    - PYTHONPATH=tool/src venv/bin/python -P -m breakswhen action --codequality >"$report"
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
