name: breakswhen
description: Review a pull request with your own model, and hear only of defects with a breaking input.
branding:
  icon: alert-triangle
  color: red

inputs:
  anthropic-api-key:
    description: A key for Anthropic.
  openai-api-key:
    description: A key for OpenAI.
  google-api-key:
    description: A key for Google.
  api-key:
    description: A key for an `openai-compatible` endpoint.
  model:
    description: "`PROVIDER:NAME`, or several with commas for an ensemble. Unset, the key that is given picks."
  base-url:
    description: The provider's endpoint.
  fail-on:
    description: Fail the step on a finding this severe (`blocking`, `important` or `nit`), or an incomplete review.
  settings:
    description: The host's settings, as TOML. They are trusted, so put no text from a pull request in them.
  github-token:
    description: The token that reads the pull request and posts the review.
    default: ${{ github.token }}
  bot-login:
    description: The account that the token posts as, such as `my-app[bot]`. Unset, GitHub is asked.
  debug:
    description: "`true` writes a masked trace, which holds the reviewed code, to `trace-file`."
    default: "false"

outputs:
  status:
    description: "`complete`, `partial`, `failed` or `skipped`. A command that reviews nothing gives `skipped`."
    value: ${{ steps.review.outputs.status }}
  findings:
    description: How many findings are open.
    value: ${{ steps.review.outputs.findings }}
  blocking:
    description: How many of them are blocking.
    value: ${{ steps.review.outputs.blocking }}
  important:
    description: How many of them are important.
    value: ${{ steps.review.outputs.important }}
  nit:
    description: How many of them are nits.
    value: ${{ steps.review.outputs.nit }}
  commit:
    description: The head that was reviewed.
    value: ${{ steps.review.outputs.commit }}
  cost-usd:
    description: What this run spent. Empty if it made no call at a known price.
    value: ${{ steps.review.outputs.cost-usd }}
  json-file:
    description: The path of the report as JSON.
    value: ${{ steps.review.outputs.json-file }}
  sarif-file:
    description: The path of the report as SARIF. Empty unless the review is complete.
    value: ${{ steps.review.outputs.sarif-file }}
  trace-file:
    description: The path of the trace, with `debug`.
    value: ${{ steps.review.outputs.trace-file }}

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        version: 0.12.4
        working-directory: ${{ github.action_path }}
        cache-dependency-glob: action-requirements.txt
        cache-suffix: breakswhen
        add-problem-matchers: false

    # Both steps run outside the workspace, where an earlier step may have checked out the pull request.
    - name: Install
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        uv venv --quiet --no-config --no-project --clear --python '>=3.11' breakswhen-venv
        uv pip sync --quiet --no-config --python breakswhen-venv --require-hashes --only-binary :all: \
          "$GITHUB_ACTION_PATH/action-requirements.txt"

    - name: Review
      id: review
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        OPENAI_API_KEY: ${{ inputs.openai-api-key || env.OPENAI_API_KEY }}
        GOOGLE_API_KEY: ${{ inputs.google-api-key || env.GOOGLE_API_KEY }}
        BREAKSWHEN_API_KEY: ${{ inputs.api-key || env.BREAKSWHEN_API_KEY }}
        BREAKSWHEN_MODEL: ${{ inputs.model || env.BREAKSWHEN_MODEL }}
        BREAKSWHEN_BASE_URL: ${{ inputs.base-url || env.BREAKSWHEN_BASE_URL }}
        BREAKSWHEN_FAIL_ON: ${{ inputs.fail-on || env.BREAKSWHEN_FAIL_ON }}
        BREAKSWHEN_GITHUB_BOT_LOGIN: ${{ inputs.bot-login || env.BREAKSWHEN_GITHUB_BOT_LOGIN }}
        GH_TOKEN: ${{ inputs.github-token }}
        SETTINGS: ${{ inputs.settings }}
        TRACE: ${{ inputs.debug }}
      run: |
        printf '%s\n' "$SETTINGS" >breakswhen-settings.toml
        flags=(--config breakswhen-settings.toml)
        if [[ $TRACE == true ]]; then
          flags+=(--debug "$PWD/breakswhen-debug.jsonl")
          echo "trace-file=$PWD/breakswhen-debug.jsonl" >>"$GITHUB_OUTPUT"
        fi
        export PYTHONPATH="$GITHUB_ACTION_PATH/src"
        exec breakswhen-venv/bin/python -P -m breakswhen action "${flags[@]}" 2>&1
