"""Real Ollama and llama-server with a tiny model, which tests the protocol and how nonsense is treated."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

import pytest

from support.programs import TOOLS, missing, program

pytestmark = pytest.mark.programs

MODELFILE = '''FROM {folder}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(argv, env, health):
    process = subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while True:
            assert process.poll() is None, f"{argv[0]} did not start"
            with suppress(OSError), build_opener(ProxyHandler({})).open(health):
                break
            time.sleep(0.1)
        yield
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """Its address, and its home, which holds the model as a GGUF file."""
    if not (TOOLS / "smol").is_dir():
        missing("the tiny model")
    home, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    env = {"HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(MODELFILE.format(folder=TOOLS / "smol"))
    with serving([program("ollama"), "serve"], env, f"http://{host}"):
        subprocess.run(
            [program("ollama"), "create", "smol"], cwd=home, env=env, check=True, capture_output=True
        )
        yield f"http://{host}", home


def review_with(repo, spec, url, *, window=4_096):
    limits = f"window = {window}\nmax_output_tokens = 120\n"
    repo.configure_host(f'[models.smol]\nmodel = "{spec}"\nbase_url = "{url}"\n{limits}')
    run = repo.run("--json", "--debug", "--model", "smol", "--temperature", "0", "--no-context")
    trace = map(json.loads, (repo.path / "breakswhen-debug.jsonl").read_text().splitlines())
    return run, [event for event in trace if event["event"] == "reply"]


def assert_honest(run, replies):
    """Whatever the model said, it was held to the schema, and only a whole reply counts as a review."""
    assert all(reply["text"].lstrip().startswith("{") for reply in replies)
    assert run.json["usage"]["input_tokens"] > 300 * len(replies) > 0
    assert (run.json["status"], run.exit_code) == (
        ("failed", 3) if replies[-1]["cut_off"] else ("complete", 0)
    )


def test_ollama_reviews_a_change(buggy, ollama):
    assert_honest(*review_with(buggy, "ollama:smol", ollama[0]))


def test_ollama_refuses_a_prompt_past_its_context_instead_of_cutting_it(buggy, ollama):
    buggy.edit("orders.py", f"digits = '{'1234567890' * 1_000}'\n")
    run, replies = review_with(buggy, "ollama:smol", ollama[0], window=8_192)
    assert (run.json["status"], replies) == ("failed", [])
    assert "context" in run.stdout


def test_llama_server_reviews_a_change(buggy, ollama):
    weights = max(ollama[1].glob(".ollama/models/blobs/*"), key=lambda path: path.stat().st_size)
    port = free_port()
    options = f"--host 127.0.0.1 --port {port} -c 4096 -np 1 --jinja --offline".split()
    with serving([program("llama-server"), "-m", weights, *options], {}, f"http://127.0.0.1:{port}/health"):
        assert_honest(*review_with(buggy, "openai-compatible:smol", f"http://127.0.0.1:{port}/v1"))
