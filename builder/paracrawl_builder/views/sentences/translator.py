"""Translating sentences through an OpenAI-compatible chat server, such as vLLM or llama.cpp."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import urllib3

from paracrawl_builder.core.options import Option, Options, text, whole
from paracrawl_builder.errors import InputError, OptionError, RunError
from paracrawl_builder.names import language_name


def _prompt(value: Any) -> str:
    prompt = text(value).replace("\\n", "\n")
    if "{sentence}" not in prompt:
        raise ValueError("must hold {sentence}, and may hold {source} and {target}")
    return prompt


SALAMANDRA_PROMPT = "Translate the following text from {source} into {target}.\n{source}: {sentence} \n{target}:"
PROMPT = Option("prompt", _prompt, SALAMANDRA_PROMPT, "with {source}, {target} and {sentence}", "TEXT")
MAX_TOKENS = Option(
    "max_new_tokens",
    whole(1),
    512,
    "longest translation; one that reaches it is dropped as cut off",
    spelled="--max-tokens",
)
CONCURRENCY = Option("concurrency", whole(1, 4096), 16, "requests at once", keyed=False)
API_KEY_ENV = Option("api_key_env", text, None, "environment variable with the server's key", "NAME", keyed=False)
CUT_OFF, REFUSED = "translation cut off", "refused by the server"
_RETRY = urllib3.Retry(
    total=8, backoff_factor=0.25, status_forcelist=(408, 429, 500, 502, 503, 504), allowed_methods=None, redirect=False
)


@dataclass(frozen=True)
class Translator:
    server: str
    model: str
    source: str
    target: str
    options: Options

    @property
    def identity(self) -> Any:
        return self.model, self.source, self.target, self.options[PROMPT], self.options[MAX_TOKENS]

    @property
    def public_name(self) -> str:
        """Servers may call a model by its path."""
        return Path(self.model).name if self.model.startswith(("/", ".", "~")) else self.model

    @cached_property
    def _pool(self) -> urllib3.PoolManager:
        name = self.options[API_KEY_ENV]
        if name and name not in os.environ:
            raise OptionError(f"api_key_env: the environment has no {name}")
        headers = {"Authorization": f"Bearer {os.environ[name]}"} if name else {}
        timeout = urllib3.Timeout(connect=10, read=600)
        return urllib3.PoolManager(maxsize=self.options[CONCURRENCY], headers=headers, retries=_RETRY, timeout=timeout)

    def __call__(self, sentence: str) -> tuple[str, str | None]:
        """The translation, and the reason if it is unusable."""
        values = {"source": language_name(self.source), "target": language_name(self.target), "sentence": sentence}
        # In one pass, so that braces in the sentence stay text.
        prompt = re.sub(r"\{(source|target|sentence)\}", lambda name: values[name[1]], self.options[PROMPT])
        request = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "temperature": 0,
            "max_tokens": self.options[MAX_TOKENS],
        }
        url = f"{self.server.rstrip('/').removesuffix('/v1')}/v1/chat/completions"
        try:
            response = self._pool.request("POST", url, json=request, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            raise RunError(f"The server does not answer ({error}). Run the same command again to go on.") from error
        # Too long for the model, say. If it refuses many, the run stops.
        if response.status in (400, 413, 422):
            return response.data[:200].decode(errors="replace"), REFUSED
        try:
            answer: Any = response.json()
            choice = answer["choices"][0]
            translation = choice["message"]["content"] or ""
        except (ValueError, LookupError, TypeError):
            raise InputError(
                f"The server answered {response.status} with no chat completion: {response.data[:200]!r}. "
                "Check --server, --server-model and --api-key-env."
            ) from None
        # Some servers say "stop" even at the limit.
        used = (answer.get("usage") or {}).get("completion_tokens") or 0
        is_cut = choice.get("finish_reason") not in ("stop", None) or used >= self.options[MAX_TOKENS]
        return translation.encode(errors="ignore").decode(), CUT_OFF if is_cut else None
