import json
import subprocess
import urllib.request
from contextlib import suppress

import pytest

from support.corpus import counts, rows
from support.running import free_port, needs, wait_for
from support.servers import DROP, Server

pytestmark = pytest.mark.exhaustive
CONFIG, MODEL = "spa-deu.sentences", "HuggingFaceTB/SmolLM2-135M-Instruct"
SPANISH = "Los niños se fueron a la escuela muy temprano."
ANSWERS = {
    "Cut.": (SPANISH, "length"),
    "Empty.": (" ", "stop"),
    "Wrong.": ("Дети рано утром ушли в школу.", "stop"),
}


class Chat(Server):
    def __init__(self):
        super().__init__()
        self.prompts = []

    def answer(self, request):
        (message,) = json.loads(request.body)["messages"]
        self.prompts.append(message["content"])
        text, finish = ANSWERS.get(message["content"].partition("English: ")[2].partition(" \n")[0], (SPANISH, "stop"))
        request.reply({"choices": [{"message": {"content": text}, "finish_reason": finish}]})


@pytest.fixture
def pivot(cli, tmp_path, out):
    def run(server, *options, status=0):
        return cli(
            "pivot", tmp_path / "a.tsv", "--pair", "en-de", "--out", out, "--server", server, *options, status=status
        )

    return run


def test_bad_output_is_dropped_faults_are_retried_and_a_stopped_run_goes_on(pivot, tmp_path, out):
    sentences = ["Use {source} here.", *ANSWERS, *(f"Sentence {n}." for n in range(8))]
    (tmp_path / "a.tsv").write_text("".join(f"{each}\tSatz {n}.\n" for n, each in enumerate(sentences)))
    options = ("--server-model", "/models/salamandra", "--concurrency", 1)
    with Chat() as server, Chat() as restarted:
        server.fail_in_turn([None, 503, 429, *[None] * 5, *[401] * 9])
        assert "answered 401" in pivot(server.url, *options, status=1)
        restarted.fail_in_turn([DROP])
        pivot(restarted.url + "/v1", *options)
    assert (
        server.prompts[0]
        == "Translate the following text from English into Spanish.\nEnglish: Use {source} here. \nSpanish:"
    )
    assert (len(server.prompts), len(restarted.prompts)) == (6, len(sentences) - 6 + 1)
    assert rows(out, CONFIG)[0] == {
        "l1_sentence": SPANISH,
        "l2_sentence": "Satz 0.",
        "l1": "es",
        "l2": "de",
        "synthetic": True,
        "model": "salamandra",
    }
    assert counts(out, "rows", "sentences", config=CONFIG) == {
        "kept": 9,
        "translation cut off": 1,
        "translation empty": 1,
        "wrong language": 1,
    }
    assert "machine-translated**" in (out / "README.md").read_text()


@needs(programs=["transformers"])
def test_a_real_server(pivot, tmp_path, out):
    (tmp_path / "a.tsv").write_text(
        "Good morning, my friend.\tGuten Morgen.\nThe house is very big.\tDas Haus ist groß.\n"
    )
    port = free_port()
    words = ["serve", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(["transformers", *words], stderr=subprocess.DEVNULL) as server:

        def is_up():
            assert server.poll() is None
            with suppress(OSError):
                return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").status == 200

        try:
            wait_for(is_up, 240)
            options = (f"http://127.0.0.1:{port}", "--server-model", MODEL)
            assert "2  translation cut off" in pivot(*options, "--max-tokens", 2, status=1)
            pivot(*options, "--max-tokens", 60)
        finally:
            server.kill()
    assert {(row["model"], row["synthetic"], row["l1"]) for row in rows(out, CONFIG)} == {(MODEL, True, "es")}
    assert sum(counts(out, "rows", "sentences", config=CONFIG).values()) == 2
