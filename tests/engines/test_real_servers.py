"""Real Ollama and llama-server with a tiny model, which tests the protocol and how nonsense is treated."""

import json
import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

import pytest

from support.programs import TOOLS, missing, program

pytestmark = pytest.mark.programs

TURN = "<|im_start|>{}\n{}<|im_end|>\n"
CLEAN = {"findings": [], "fixed": [], "summary": "Fine.", "risk": "low", "effort": 1, "walkthrough": []}
TEMPLATE = (
    "{{ range .Messages }}" + TURN.format("{{ .Role }}", "{{ .Content }}") + "{{ end }}"
    # Left to itself, this model lists findings until it is cut off. So it is shown a reply to copy.
    + 2 * (TURN.format("assistant", json.dumps(CLEAN)) + TURN.format("user", "Say that again."))
    + "<|im_start|>assistant\n"
)  # fmt: skip
# More threads spin while they wait for each other, which is far slower on a busy machine.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
MODELFILE = f'''FROM {TOOLS / "smol"}
TEMPLATE """{TEMPLATE}"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER repeat_penalty 1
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
    """Its address, and the model as a GGUF file."""
    if not (TOOLS / "smol").is_dir():
        missing("the tiny model")
    home, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    env = {"HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(MODELFILE)
    with serving([program("ollama"), "serve"], env, f"http://{host}"):
        create = [program("ollama"), "create", "smol", "--quantize", "q8_0"]
        subprocess.run(create, cwd=home, env=env, check=True, capture_output=True)
        shown = subprocess.check_output(
            [program("ollama"), "show", "smol", "--modelfile"], env=env, text=True
        )
        yield f"http://{host}", re.search(r"(?m)^FROM (.+)", shown)[1]


def review_with(repo, spec, url, *, room):
    limits = f"window = 8192\nmax_output_tokens = {room}\n"
    repo.configure_host(f'[models.smol]\nmodel = "{spec}"\nbase_url = "{url}"\n{limits}')
    run = repo.run("--json", "--debug", "--model", "smol", "--temperature", "0", "--no-context")
    trace = map(json.loads, (repo.path / "breakswhen-debug.jsonl").read_text().splitlines())
    return run, [event for event in trace if event["event"] == "reply"]


def test_ollama_completes_a_review_unless_its_reply_is_cut_off(buggy, ollama):
    run, [reply] = review_with(buggy, "ollama:smol", ollama[0], room=120)
    assert (run.json["status"], set(json.loads(reply["text"]))) == ("complete", set(CLEAN))
    assert run.json["usage"]["input_tokens"] > 1_000

    run, replies = review_with(buggy, "ollama:smol", ollama[0], room=3)
    assert (run.json["status"], [reply["cut_off"] for reply in replies]) == ("failed", [True, True])


def test_ollama_refuses_a_prompt_past_its_context_instead_of_cutting_it(repo, ollama):
    repo.edit("digits.py", f"digits = '{'1234567890' * 1_000}'\n")  # One line, so it cannot be split.
    run, replies = review_with(repo, "ollama:smol", ollama[0], room=120)
    assert (run.json["status"], replies) == ("failed", [])
    assert "exceeds the context length" in run.stdout


def test_llama_server_ends_with_an_honest_status_whatever_the_model_says(buggy, ollama):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} -c 8192 -np 1 -t 1 --jinja --offline".split()
    with serving([program("llama-server"), "-m", ollama[1], *options], ONE_THREAD, f"{url}/health"):
        run, replies = review_with(buggy, "openai-compatible:smol", f"{url}/v1", room=40)
    assert all(reply["text"].lstrip().startswith("{") for reply in replies), "held to the schema"
    assert run.json["usage"]["input_tokens"] > 300 * len(replies) > 0
    assert (run.json["status"], run.exit_code) == (
        ("failed", 3) if replies[-1]["cut_off"] else ("complete", 0)
    )
