from dataclasses import dataclass

from paracrawl_builder.options.definition import Group, boolean, choice, option, text, whole

SALAMANDRA_PROMPT = "Translate the following text from {source} into {target}.\n{source}: {sentence} \n{target}:"
RECIPES = {
    "default": {"deduplicate": True, "language_check": "lenient", "min_similarity": 0.75},
    "alia": {"deduplicate": True, "language_check": "lingua", "min_similarity": 0.75},
}


def _columns(value: object) -> str:
    if len(text(value).split(",")) != 2 or not all(map(str.strip, text(value).split(","))):
        raise ValueError("must be two columns, by number from 1 or by name, such as 3,4")
    return text(value)


def _prompt(value: object) -> str:
    prompt = text(value).replace("\\n", "\n")
    if "{sentence}" not in prompt:
        raise ValueError("must hold {sentence}, and may hold {source} and {target}")
    return prompt


@dataclass(frozen=True)
class Bitext(Group):
    title = "reading"

    columns: str | None = option(
        None,
        _columns,
        "the pair's two columns, by number from 1 or by name; for one input, append #A,B to it",
        metavar="A,B",
    )


@dataclass(frozen=True)
class Cleaning(Group):
    title = "cleaning"

    recipe: str = option("default", choice(*RECIPES), "sets the normalisation, and the filters that are not given")
    bifixer: str = option("bifixer", text, "the Bifixer program, for the alia recipe", metavar="PROGRAM")
    keep_rejected: bool = option(False, boolean, "write dropped rows, with reasons and scores, to OUT/rejected")


@dataclass(frozen=True)
class Pivoting(Group):
    title = "translating"

    prompt: str = option(SALAMANDRA_PROMPT, _prompt, "with {source}, {target} and {sentence}", metavar="TEXT")
    max_tokens: int = option(512, whole(1), "longest translation; one that reaches it is dropped as cut off")
    concurrency: int = option(16, whole(1, 4096), "requests at once")
    api_key_env: str | None = option(None, text, "environment variable with the server's key", metavar="NAME")
