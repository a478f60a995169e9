import gzip
import random

import pytest

from paracrawl_builder.files import decompress
from paracrawl_builder.sources.titles import entries
from paracrawl_context import load_dataset
from support.corpus import rows

XML = """<?xml version="1.0" encoding="UTF-8"?>
<translations>
<translation id="1">
 <entry lang="en">Gull&apos;s Isle</entry><entry lang="ko">갈매기 섬 2</entry>
 <redirects lang="en"><redirect>Isle: gulls</redirect><redirect>Gull&apos;s Isle</redirect></redirects>
 <redirects lang="ko"><redirect>Gull&apos;s Isle</redirect></redirects>
 <textlinks lang="en"><textlink>the&#10;isle</textlink><textlink>섬</textlink></textlinks>
 <categories lang="en"><category>Îles</category></categories><categories lang="ko"><category>섬</category></categories>
</translation>
<translation id="2">
 <entry lang="ko">등대</entry><entry lang="en">Lighthouse</entry>
 <categories lang="en"><category>Towers</category></categories>
</translation>
</translations>
"""
ISLE, KOREAN, TOWER = "Gull's Isle", "갈매기 섬 2", ("Lighthouse", "등대")


@pytest.fixture
def titles(cli, tmp_path):
    def run(*options, data=None, status=0):
        (tmp_path / "any name").write_bytes(data or XML.encode())
        printed = cli("titles", *options, tmp_path / "any name", tmp_path / "moses", status=status)
        if status:
            return printed
        return list(zip(*((tmp_path / f"moses.{tag}").read_text().splitlines() for tag in ("en", "ko")), strict=True))

    return run


@pytest.mark.parametrize(
    ("options", "pairs"),
    [
        ("", [(ISLE, KOREAN), TOWER]),
        ("-include-redirects", [(ISLE, KOREAN), (ISLE, ISLE), ("Isle: gulls", KOREAN), ("Isle: gulls", ISLE), TOWER]),
        ("--include-textlinks", [(ISLE, KOREAN), ("the isle", KOREAN), ("섬", KOREAN), TOWER]),
        ("-include-redirects -no-equal -no-colon", [(ISLE, KOREAN), TOWER]),
        ("-no-numbers", [TOWER]),
        (
            "-include-redirects -include-textlinks -check-unicode-range -no-colon",
            [(ISLE, KOREAN), ("the isle", KOREAN), TOWER],
        ),
    ],
)
def test_the_options_of_xml2moses(titles, options, pairs):
    assert titles(*options.split()) == pairs


def test_each_category_list_is_its_own(titles, tmp_path):
    for name, text in {"isles": "I\u0302les\r\n", "both": "Îles\r\nTowers", "korean": "섬\r\n"}.items():
        (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    assert titles("-exclude-categories-l1", tmp_path / "isles") == [TOWER]
    assert titles("-only-categories-l2", tmp_path / "korean") == [(ISLE, KOREAN)]
    assert titles("-only-categories-l1", tmp_path / "both", "-exclude-categories-l1", tmp_path / "isles") == [TOWER]
    assert titles("-exclude-categories-l2", tmp_path / "both") == titles()


def test_other_encodings_and_compression_give_the_same_and_a_cut_off_file_gives_nothing(titles, tmp_path):
    assert "cut off" in titles(data=XML.encode()[:-60], status=1)
    assert not list(tmp_path.glob("*moses*"))
    assert titles(data=gzip.compress(XML.replace("UTF-8", "UTF-16").encode("utf-16"))) == titles()


@pytest.mark.parametrize("seed", range(6))
def test_a_plain_file_gives_what_a_parser_reads_wherever_it_stops_being_plain(cli, tmp_path, monkeypatch, seed):
    def names(holder, item):
        texts = chance.choices(["A", " b\u00a0 c\n", "R&amp;D &lt;3", "", "É > e", "1:2"], k=chance.randrange(4))
        items = "".join(f"<{item}>{text}</{item}>" if text else f"<{item}/>" for text in texts)
        return f'<{holder} lang="{chance.choice(["en", "KO", "fr"])}">{items}</{holder}>\n'

    def record(number):
        more = [names(*chance.choice([("redirects", "redirect"), ("textlinks", "textlink")])) for _ in range(5)]
        korean = f'<entry lang="ko">섬 {number}</entry>' if number != 7 else '<entry lang="ko"/>'
        return f'<translation id="{number}">\n<entry lang="en">Isle</entry>{korean}{"".join(more)}</translation>\n'

    def converted(comment_at):
        parts = [*records[:comment_at], "<!-- </translation> -->" * (comment_at < 50), *records[comment_at:]]
        (tmp_path / "t.xml").write_text(f"<translations>{''.join(parts)}</translations>\n")
        printed = cli(
            "titles", "-include-redirects", "-include-textlinks", "-no-colon", tmp_path / "t.xml", tmp_path / "m"
        )
        return printed, [(tmp_path / f"m.{tag}").read_text() for tag in ("en", "ko")]

    chance = random.Random(seed)
    records = list(map(record, range(50)))
    monkeypatch.setattr(decompress, "BLOCK", 300)
    monkeypatch.setattr(entries, "_BYTES_AT_ONCE", 1500)
    parsed = converted(comment_at=0)
    assert "b c\n" in parsed[1][0] and "a title is missing" in parsed[0]
    assert converted(comment_at=chance.randrange(10, 50)) == parsed
    monkeypatch.setattr(entries, "records", None)
    assert converted(comment_at=50) == parsed


def test_the_view_in_either_direction_with_its_licence(cli, raw, out, tmp_path):
    raw.mkdir()
    (raw / "titles.xml").write_text(XML)
    cli("build", "kor-eng.titles", "--raw", raw, "--out", out, "--no-numbers")
    assert rows(out, "kor-eng.titles") == [{"l1_sentence": "등대", "l2_sentence": "Lighthouse", "l1": "ko", "l2": "en"}]
    assert "license: cc-by-sa" in (out / "README.md").read_text()
    assert (
        len(load_dataset("en-ko.titles", raw_dir=raw, include_redirects=True, split="train", cache_dir=tmp_path)) == 5
    )
