import ssl
import subprocess

import pytest

from support.model import ModelServer
from support.model_providers import KEY
from support.programs import program


@pytest.fixture
def inspected(tmp_path, proxy):
    """A model at https://models.invalid, behind the proxy, with a certificate that nobody has vouched for."""
    key, certificate = tmp_path / "key.pem", tmp_path / "company.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=company"
    names = ["-addext", "subjectAltName=DNS:models.invalid", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = ModelServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    proxy.routes["models.invalid:443"] = server.server_port
    with server:
        server.certificate = certificate
        yield server


@pytest.mark.programs
@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
def test_a_company_proxy_and_its_certificate_are_honoured(buggy, env, proxy, inspected, provider):
    env.update({f"{provider.upper()}_API_KEY": KEY, "BREAKSWHEN_BASE_URL": "https://models.invalid/v1"})
    refused = buggy.run("--json")
    assert (refused.exit_code, refused.json["usage"]["calls"]) == (3, 0)
    assert "SSL_CERT_FILE" in refused.stdout
    assert buggy.run("--json", env={"SSL_CERT_FILE": str(inspected.certificate)}).json["status"] == "complete"
    assert proxy.asked == ["models.invalid:443"] * 2


@pytest.mark.programs
def test_bedrock_takes_a_key_and_the_companys_certificate(buggy, env, use, inspected):
    use("bedrock")
    env.update(AWS_BEARER_TOKEN_BEDROCK=KEY, AWS_CA_BUNDLE=str(inspected.certificate))
    assert buggy.run("--json", "--base-url", "https://models.invalid").json["status"] == "complete"
    assert inspected.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_first_run_reaches_for_nothing_but_the_model(buggy, model, use, proxy):
    use("openai")
    process = buggy.spawn("--temperature", "0.2")
    _, errors = process.communicate()
    assert (process.returncode, len(model.requests), proxy.asked) == (0, 1, [])
    assert "Warning" not in errors
