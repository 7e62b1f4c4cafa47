#!/usr/bin/env bash
# Real model servers, a tiny model for them, and the agent command lines.
set -euo pipefail

micromamba create -q -y -p "$TEST_TOOLS/agents" -c conda-forge nodejs=26.10.0
PATH="$TEST_TOOLS/agents/bin:$PATH" npm install --global --prefix "$TEST_TOOLS/agents" --no-fund --no-audit \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @github/copilot@1.0.102
micromamba create -q -y -p "$TEST_TOOLS/ollama" -c conda-forge 'ollama=0.24.0=cpu*'
micromamba create -q -y -p "$TEST_TOOLS/llama" -c conda-forge 'llama.cpp=9222=cpu*'

client=$(mktemp -d)
trap 'rm -rf "$client"' EXIT
python3 -m venv "$client"
"$client/bin/pip" install -q huggingface_hub
"$client/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir "$TEST_TOOLS/smol" \
  --include '*.json' --include model.safetensors --include merges.txt
