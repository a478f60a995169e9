"""Every option, on every view, through every interface: it has its effect, or it is refused by name."""

import contextlib
import io
import json
import shutil
from functools import partial

import pytest

from paracrawl_builder.commands.main import main
from paracrawl_builder.dataset.exports.format import CONTEXT_SIDE
from paracrawl_builder.dataset.exports.registry import EXPORTS
from paracrawl_builder.dataset.loading.loader import READING_OPTIONS
from paracrawl_builder.dataset.scope import all_options
from paracrawl_builder.errors import OptionError
from paracrawl_builder.views.registry import VIEWS
from paracrawl_context import ParaCrawlError, load_dataset
from support.corpus import rows
from support.running import needs
from support.subwords import write_tokenizer
from support.untidy import flags, write_untidy

pytestmark = pytest.mark.exhaustive
OPTIONS = [option.name for option in (*all_options(), *READING_OPTIONS, CONTEXT_SIDE)]
MODELS = ["sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "sentence-transformers/all-MiniLM-L6-v2"]
# Embedding is slow, so fewer views and interfaces try these.
EMBEDDING = {"min_similarity": ["both_contexts", "documents"], "model": ["sentences"]}
EXTRAS = dict.fromkeys(EMBEDDING, "sentence_transformers") | {"tokenizer": "tokenizers"}
# Without these, a view has nothing left for some filters to do.
LOOSE = {
    "both_contexts": {"with_urls": True},
    "paragraphs": {"keep_repeated": True, "keep_wrong_language": True},
    "sentences": {"min_similarity": 0, "language_check": "off"},
}
# These change how the work is done. tests/test_engines.py and tests/test_budget.py see that they do.
SAME_ROWS = {"workers": 1, "memory": "900MB"}
OF_AN_ENGINE = {
    "engine": "dask",
    "scheduler": "tcp://127.0.0.1:1",
    "slurm_account": "a",
    "slurm_partition": "p",
    "slurm_time": "5",
    "slurm_flags": "-Q -Q",
}


def setting(name, view, folder):
    """A value of the option that must change something, and the options that it needs beside it."""
    raw, split = folder / "raw", {"split_by": "page"}
    values = {
        "raw_dir": folder / "other",
        "tmx": folder / "other",
        "crawl": folder / "other/crawl",
        "collections": "one",
        "first_units": 300,
        "match": "exact",
        "max_damaged": 0,
        "licence": "mit",
        "store": folder / "nowhere",
        "split_by": "site",
        "held_out": 1,
        "seed": 1,
        "following": 3,
        "site_boilerplate": 2,
        "max_overlap": 1,
        "exclude_tests": raw / "tests",
        "block_domains": raw / "domains",
        "block_words": raw / "words",
        "min_bicleaner": 0.5,
        "window_lines": 1,
        "window": 4,
        "max_contexts": 1,
        "language_check": "lenient",
        "min_similarity": 0.5,
        "model": MODELS[1],
        "runs": 2,
        "max_tokens": 30,
        "min_alignment": 1,
        "bitext": raw / "placed.tsv",
        "bitext_columns": "3,5",
        "min_sentences": 6,
        "min_words": 45,
        "epoch": 1,
        "needs": "formality",
        "tokenizer": folder / "tokenizer",
        "side": "target",
        "sample": 2,
        "columns": "l1" if view == "sentences" else "eng",
        **{f"{kind}_categories_l{side}": raw / "kinds" for kind in ("only", "exclude") for side in (1, 2)},
        **SAME_ROWS,
        **OF_AN_ENGINE,
    }
    beside = {
        "held_out": split,
        "seed": {"draw": True} if view.endswith("contexts") else split,
        "epoch": {"draw": True},
        "tokenizer": {"max_tokens": 90} if view == "documents" else {"window": 30},
        "bitext_columns": {"bitext": raw / "placed.tsv"},
        "min_alignment": {"fill_gaps": True},
        "min_similarity": {"model": MODELS[0]},
        "model": {"min_similarity": 0.1, "model": MODELS[0]},
    }.get(name, {})
    if name == "min_similarity":  # a model alone is refused
        return {name: values[name], **beside}, {}
    return {**beside, name: values.get(name, True)}, beside


class Refused(Exception):
    pass


def run(*words):
    """What the command printed."""
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            main([str(word) for word in words])
    except SystemExit as ended:
        raise (Refused if ended.code == 2 else ParaCrawlError)(printed.getvalue()) from None
    return printed.getvalue()


def sources(view, folder):
    return {} if view == "sentences" else {"raw_dir": folder / "raw"}


def built(view, folder, out, options):
    options = {**sources(view, folder), "store": folder / "store", **options}
    command = (
        ["clean", folder / "raw/pairs.tsv", "--pair", "eng-deu"]
        if view == "sentences"
        else ["build", f"eng-deu.{view}"]
    )
    in_recipe = [name for name in ("deduplicate", "drop_junk") if view == "sentences" and name not in options]
    run(*command, "--out", out, "--quiet", *flags(options), *(f"--no-{name.replace('_', '-')}" for name in in_recipe))
    licences = [entry["origin"]["licence"] for entry in json.loads((out / "report.json").read_text())["entries"]]
    return [rows(out, f"eng-deu.{view}", split) for split in ("train", "validation", "test")], licences


def loaded(view, folder, out, options, streaming=False):
    try:
        splits = load_dataset(f"eng-deu.{view}", cache_dir=folder / "cache", streaming=streaming, **options)
    except OptionError as error:
        raise Refused(str(error)) from None
    return {name: list(split) for name, split in splits.items()}, splits["train"].info.license


def regenerated(view, folder, out, options):
    return loaded(view, folder, out, {**sources(view, folder), "store": folder / "store", **options}, streaming=True)


def prebuilt(view, folder, out, options, streaming):
    return loaded(view, folder, out, {"prebuilt": folder / "out", **options}, streaming)


def shown(view, folder, out, options):
    return run("show", folder / "out", f"eng-deu.{view}", "--full", "-n", 1000, *flags(options))


def exported(view, folder, out, options, form):
    run("export", folder / "out", f"eng-deu.{view}", "--format", form, "--to", out / "rows", *flags(options))
    return {path.name: path.read_bytes() for path in out.iterdir()}


MAKING = {"build": built, "regenerated": regenerated}
INTERFACES = {
    **MAKING,
    "prebuilt": partial(prebuilt, streaming=False),
    "stream": partial(prebuilt, streaming=True),
    "show": shown,
    **{f"export {name}": partial(exported, form=name) for name in EXPORTS.names},
}
# What must not be refused, for lists of sentences too.
EVERYWHERE = {"mask_contacts", "block_words", "exclude_tests", "deduplicate", "language_check", "min_similarity"}
OF_LISTS = {"block_domains", "min_sentences", "min_words"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    write_untidy(folder / "raw")
    write_untidy(folder / "other", seed=1)
    for view in VIEWS.names:
        built(view, folder, folder / "out", LOOSE.get(view, {}))
    return folder


@pytest.fixture(scope="module")
def plain():
    """What comes out without the option, which is the same for most."""
    return {}


@pytest.mark.parametrize(
    ("name", "view"),
    [
        pytest.param(name, view, marks=[needs(EXTRAS[name])] if name in EXTRAS else [])
        for name in OPTIONS
        for view in EMBEDDING.get(name, VIEWS.names)
    ],
)
def test_an_option_has_its_effect_or_is_refused_by_name(folder, plain, tmp_path, monkeypatch, name, view):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "xdg"))
    if name == "tokenizer":
        write_tokenizer(folder / "tokenizer")
    given, beside = setting(name, view, folder)
    for label, interface in INTERFACES.items():
        if (view, label) == ("sentences", "regenerated") or (name in EMBEDDING and label not in ("build", "stream")):
            continue
        loose = {key: value for key, value in LOOSE.get(view, {}).items() if key != name and label in MAKING}
        loose |= LOOSE[view] if (view, label) == ("sentences", "build") else {}  # instead of the recipe's filters

        def outcome(options, label=label, interface=interface, loose=loose):
            shutil.rmtree(tmp_path / "out", ignore_errors=True)
            (tmp_path / "out").mkdir()
            try:
                return interface(view, folder, tmp_path / "out", loose | options)
            except ParaCrawlError as error:
                assert name in options, f"{label}: {error}"
                return str(error)

        def without_it(label=label, loose=loose):
            key = repr((view, label, loose, beside))
            if key not in plain:
                plain[key] = outcome(beside)
            return plain[key]

        try:
            with_it = outcome(given)
        except Refused as refusal:
            assert any(
                key in str(refusal).replace("-", "_")
                for key in (*given, name.removesuffix("_dir").removeprefix("bitext_"))
            ), label
            assert name not in EVERYWHERE, f"{label}: {refusal}"
            assert name not in OF_LISTS or view not in ("paragraphs", "documents"), f"{label}: {refusal}"
            continue
        if isinstance(with_it, str) and label != "show":
            assert name in ("max_damaged", "tmx", "crawl"), f"{label}: {with_it}"
        if name == "store":
            assert (folder / "nowhere/store.json").exists()
        elif name in SAME_ROWS:
            assert (label in MAKING, with_it) == (True, without_it()), label
        elif not has_nothing_to_change(name, view, label):
            assert with_it != without_it(), label


def has_nothing_to_change(name, view, label):
    """These are honoured, but the output cannot show it."""
    return (
        (name, view) == ("side", "trg_contexts")  # whose only contexts are the target's
        or (
            name in ("runs", "max_tokens", "tokenizer") and (view, label) == ("documents", "export moses")
        )  # no row ends
        or (name == "max_contexts" and label.startswith("export") and label != "export per-line")  # 1 is their default
        or name == "check_unicode_range"  # as English and German have one script; see test_titles.py
    )
