"""Pointing a review at the scripted model as if it were each provider."""

import pytest

KEY = "not-a-real-key-0123456789"

PROVIDERS = {
    "anthropic": ("anthropic:claude-sonnet-5-6", "", "ANTHROPIC_API_KEY"),
    "openai": ("openai:gpt-6.2-sol", "/v1", "OPENAI_API_KEY"),
    "google": ("google:gemini-4-neon", "", "GOOGLE_API_KEY"),
    "openai-compatible": ("openai-compatible:scripted", "/v1", "BREAKSWHEN_API_KEY"),
    "ollama": ("ollama:scripted", "", "OLLAMA_API_KEY"),
    "azure": ("azure:gpt-6.2-sol", "", "AZURE_OPENAI_API_KEY"),
    "vertex": ("vertex:gemini-4-neon", "", "GOOGLE_CLOUD_API_KEY"),
    "bedrock": ("bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0", "", "AWS_ACCESS_KEY_ID"),
}

# The clouds' SDKs must never look for credentials at a metadata address.
_CLOUDS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "AWS_REGION": "us-east-1",
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": "dummy",
}


@pytest.fixture
def use(env, model, monkeypatch):
    """Call it with a provider's name, and the scripted model stands in for that provider."""

    for name, value in _CLOUDS.items():  # Their SDKs read the process's own environment.
        monkeypatch.setenv(name, value)

    def use(provider):
        spec, path, key_variable = PROVIDERS[provider]
        env.update({"BREAKSWHEN_MODEL": spec, "BREAKSWHEN_BASE_URL": model.root + path, key_variable: KEY})
        env.update(_CLOUDS)
        return spec

    return use
