"""Every view and every kind of shaping, in scripts that are not European."""

import random
import re
import unicodedata

import numpy as np
import pytest

from paracrawl_builder.commands.main import main
from paracrawl_builder.core.text.tokens import Tokens
from paracrawl_context import load_dataset
from support.corpus import Corpus, counts, rows, tmx_text, write_gzip, write_pages
from support.scripts import ADDRESS, LANGUAGES, PAGES, PARAGRAPHS, PHONE, TEXTS, paragraphs, write_site

pytestmark = pytest.mark.exhaustive
VIEWS = ["src_contexts", "trg_contexts", "both_contexts", "aligned_contexts", "paragraphs", "documents"]
UNITS = PAGES * (3 * PARAGRAPHS + 2)
each_language = pytest.mark.parametrize("language", LANGUAGES)


@pytest.fixture(scope="module")
def ferry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ferry")
    configs = [f"eng-{language}.{view}" for language in LANGUAGES for view in VIEWS if view != "paragraphs"]
    words = ["--raw", str(write_site(folder / "raw")), "--out", str(folder / "out"), "--quiet"]
    main(["build", *configs, *words])
    main(["build", *(f"eng-{language}.paragraphs" for language in LANGUAGES), "--min-words", "20", *words])
    return folder


@pytest.fixture
def shaped(cli, ferry, out, language):
    """The rows with these options, which must be the same from prebuilt rows and from the store."""

    def run(*flags, view="both_contexts", **options):
        config = f"eng-{language}.{view}"
        words = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()
        ]
        cli("build", config, "--store", ferry / "out/.store", "--out", out, *words, *flags)
        if not flags:
            loaded = load_dataset(config, prebuilt=ferry / "out", split="train", streaming=True, **options)
            assert list(loaded) == rows(out, config)
        return rows(out, config)

    return run


def reach(found, column):
    """How many sentences the contexts hold: each has one number."""
    return sum(len(re.findall(r"\d{4}", row[column])) for row in found)


@each_language
def test_every_view_has_every_sentence(ferry, language):
    for view in VIEWS:
        found = rows(ferry / "out", f"eng-{language}.{view}")
        pairs = sum(len(row[language]) if isinstance(row[language], list) else 1 for row in found)
        assert pairs >= (0.95 * UNITS if view == "paragraphs" else UNITS), view


@each_language
def test_cleaning_titles_and_runs_keep_the_text_as_it_is(cli, ferry, out, tmp_path, language):
    pair, first = f"eng-{language}", paragraphs(language, 0)[0]
    cli("clean", ferry / f"raw/{pair}.tmx.gz", "--pair", pair, "--out", out, "--recipe", "light")
    written = {each for page in range(PAGES) for paragraph in paragraphs(language, page) for each in paragraph}
    assert {row["l2_sentence"] for row in rows(out, f"{pair}.sentences")} == written
    entries = "".join(f'<entry lang="{each}">{TEXTS[each][5]}</entry>' for each in ("eng", language))
    (tmp_path / "titles.xml").write_text(f"<translations><translation>{entries}</translation></translations>")
    cli("build", f"{pair}.titles", "--raw", tmp_path / "titles.xml", "--out", out, "--check-unicode-range")
    assert [row["l2_sentence"] for row in rows(out, f"{pair}.titles")] == [TEXTS[language][5]]
    cli("build", f"{pair}.documents", "--store", ferry / "out/.store", "--out", out, "--runs", 3)
    assert first in [row[language] for row in rows(out, f"{pair}.documents")]


@each_language
@pytest.mark.parametrize("options", [{}, {"window": 64}, {"draw": True}, {"window_lines": 2}], ids=str)
def test_contexts_reach_about_as_far_as_the_english(shaped, language, options):
    for view in ("both_contexts", "aligned_contexts"):
        found = shaped(view=view, **options)
        least = 0.25 if language == "tha" else 0.35  # a Thai word has about four letters, a Japanese one three
        assert least < reach(found, f"{language}_context") / reach(found, "eng_context") < 1.5
        assert not any(unicodedata.category(row[f"{language}_context"][0]).startswith("M") for row in found)


@each_language
def test_following_text_is_counted_in_the_same_tokens(shaped, ferry, language):
    found = shaped("--following", 64)
    assert 0.2 < reach(found, f"{language}_following") / reach(found, "eng_following") < 1.5
    sizes = counts(ferry / "out", "tokens in a context", language, config=f"eng-{language}.both_contexts")
    assert max(sizes, key=sizes.get) == "512"


@each_language
def test_only_the_address_and_the_number_are_masked(shaped, language):
    expected = TEXTS[language][4].format("<email>", "<phone>")
    found = shaped(mask_contacts=True)
    assert sum(row[language] == expected for row in found) == PAGES
    assert sum(row[f"{language}_context"].endswith(expected) for row in found) == PAGES
    assert not any(each in str(found) for each in (ADDRESS, PHONE))


@each_language
def test_the_menu_is_boilerplate_and_prose_is_not(shaped, language):
    found = {row[language]: row[f"{language}_context"] for row in shaped(drop_boilerplate=True)}
    first, second = paragraphs(language, 0)[:2]
    assert re.sub(" ", "", found[second[0]]) == re.sub(" ", "", "".join(first)) + "<docline>"


@each_language
def test_a_blocked_word_is_found_in_running_text(shaped, language, tmp_path):
    (tmp_path / "words").write_text(TEXTS[language][5])
    found = shaped(window_lines=1, block_words=tmp_path / "words")
    assert len(found) == 2 * PAGES  # the first sentence and the last
    assert TEXTS[language][5] not in str(found)


@each_language
def test_the_other_kinds_of_shaping_keep_every_row(shaped, language):
    assert len(shaped(as_list=True, max_contexts=1, single_context=True, drop_junk=True)) == UNITS
    assert TEXTS[language][0] not in str(shaped("--site-boilerplate", 2, "--window", 3, "--with-urls")[1:3])


@pytest.mark.parametrize(
    ("language", "page", "window", "context"),
    [
        ("zho", "渡轮早上九点出发。", 4, "点出发。"),
        ("zho_Hant", "我們有 iPhone15和\n筆電", 5, "iPhone15和 <docline> 筆電"),
        ("tha", "ที่นี่มีน้ำ", 3, "มีน้ำ"),
        ("zho", "长" * 400_000, 512, "长" * 512),
        ("kor", "작은 항구를 떠납니다. ", 2, "항구를 떠납니다."),
        ("deu", "Er sagte 渡轮早上九点出发。 ", 2, "sagte 渡轮早上九点出发。"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_a_token_is(build, raw, language, page, window, context):
    write_gzip(raw / f"eng-{language}.tmx.gz", tmx_text([("The end.", "结束。", [], ["x"])], tags=("en", language)))
    write_pages(raw / "crawl/one" / language, {"x": f"{page}结束。"})
    (row,) = build("--window", window, config=f"eng-{language}.trg_contexts")
    assert row[f"{language}_context"] == context


@pytest.mark.parametrize("seed", range(20))
def test_tokens_are_found_as_a_pattern_finds_them(seed):
    chance = random.Random(seed)
    pieces = ["渡", "の", "น", "น้", "ที่", "𠮷", "。", "ab", "7", "é", "😀", " 轮", " x"]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 40))).strip() for _ in range(30)]
    bounds, count = np.cumsum([0, *(len(text.encode()) for text in texts)]), chance.randint(1, 20)
    data, ranges = "".join(texts).encode(), (bounds[:-1], bounds[1:])
    tokens = Tokens(data, "zho")
    results = tokens.count(*ranges), tokens.start_of_last(count, *ranges), tokens.end_of_first(count, *ranges)
    for text, low, high, number, start, end in zip(texts, *ranges, *results, strict=True):
        expected = list(re.finditer("[渡轮の𠮷นท][้ี่]*|[^ 渡轮の𠮷นท]+", text))
        assert number == len(expected)
        assert data[start:high].decode() == text[expected[-count:][0].start() :]
        assert data[low:end].decode() == text[: expected[:count][-1].end()]


def test_a_test_set_and_an_export_count_the_same_tokens(cli, ferry, out, tmp_path):
    (tmp_path / "t.tsv").write_text("d\tIt leaves.\t渡轮出发。\nd\tIt rains.\t下雨了。\nd\tWe wait.\t我们等着。\n")
    cli("testset", tmp_path / "t.tsv", "--pair", "en-zh", "--out", out, "--window", 6)
    assert [row["zho_context"] for row in rows(out, "eng-zho.both_contexts")] == ["", "渡轮出发。", "发。下雨了。"]
    cli(
        "export",
        ferry / "out",
        "eng-zho.documents",
        "--format",
        "dual-encoder",
        "--side",
        "target",
        "--to",
        tmp_path / "t",
    )
    assert 512 < max(len(field) for field in re.split("[\t\n]", (tmp_path / "t").read_text())) < 1000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("電話：０３－１２３４－５６７８まで", "電話：<phone>まで"),
        ("宛先はｉｎｆｏ＠ｅｘａｍｐｌｅ．ｊｐです", "宛先は<email>です"),
        ("请拨打13812345678，或138-1234-5678。", "请拨打<phone>，或<phone>。"),
        ("전화 02-123-4567로 문의", "전화 <phone>로 문의"),
        ("اتصل على ٠٥٠ ١٢٣ ٤٥٦٧ وinfo@a.example", "اتصل على <phone> و<email>"),
        ("Пишите на почта@пример.рф, müller@a.example", "Пишите на <email>, <email>"),
        ("２０２４年１２月３１日に1,234,567円", "２０２４年１２月３１日に1,234,567円"),
    ],
)
def test_contacts_in_other_forms(build, raw, text, expected):
    Corpus([("The end.", "Das Ende.", ["e"], [])], {"e": f"{text} The end."}).write(raw)
    assert build("--mask-contacts", config="eng-deu.src_contexts")[0]["eng_context"] == expected


def test_a_korean_word_is_blocked_with_its_particles_and_not_within_another(build, raw, tmp_path):
    texts = ["개가 짖는다", "개들에게는 밥을", "그것은 개입니다", "개발 회사", "안개가 짙다", "개이름"]
    units = [(f"End {n}.", "Ende.", [f"p{n}"], []) for n in range(len(texts))]
    Corpus(units, {f"p{n}": f"{text} End {n}." for n, text in enumerate(texts)}).write(raw)
    (tmp_path / "words").write_text("개")
    assert [
        row["eng_context"] for row in build("--block-words", tmp_path / "words", config="eng-deu.src_contexts")
    ] == texts[3:]
