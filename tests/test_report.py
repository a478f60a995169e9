"""What people read: the report in a real browser, `show`, `demo` and `--help`."""

import shutil

import pytest

from paracrawl_builder.commands.main import COMMANDS
from support.corpus import Corpus, entry, site
from support.running import needs, python
from support.untidy import write_untidy

HOSTILE = "<script>document.title='x'</script><img src=x onerror=alert(1)> \x1b[2J&amp;"


@pytest.fixture
def hostile(build, raw, out):
    corpus = Corpus().add_pair("p", [[("It is <b>bold</b>.", "Es ist fett.")]], "<i>.example", heads=(HOSTILE, "Menü"))
    corpus.units += [*site().units[:3], ("Lost.", "Weg.", [], [])]
    corpus.write(raw)
    build()
    return out


@needs("playwright", programs=["chromium"])
def test_the_report_shows_the_funnel_and_page_text_stays_text(hostile):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": 420, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((hostile / "report.html").as_uri())
        assert len(requests) == 1
        assert page.locator("script, img, i, .samples b b").count() == 0
        assert "<script>document.title" in page.inner_text(".samples")
        assert "<i>.example" not in page.inner_text("body")
        page.get_by_text("By collection and host").click()
        assert "<i>.example" in page.inner_text("body")
        funnel = page.locator(".chart").first
        assert " ".join(funnel.inner_text().split()) == (
            "in all 5 no URL 1 20.0% page not in the crawl 3 60.0% kept 1 20.0%"
        )
        _, lost, kept = (bar.bounding_box()["width"] for bar in funnel.locator(".bar").all())
        assert lost == pytest.approx(3 * kept, rel=0.05)
        assert page.evaluate("document.documentElement.scrollWidth") <= 420


def test_each_share_of_the_report_is_what_its_option_acts_on(build, raw, out):
    write_untidy(raw)

    def shares(*options):
        kept = len(build(*options))
        return kept, {what: part / whole for what, part, whole, _ in entry(out)["survey"]["shares"]}

    _, before = shares()
    assert 0 < before["of eng context is foreign"] < 0.05
    assert 0.03 < before["of eng context is boilerplate"] < 0.3
    assert shares("--drop-foreign-lines")[1]["of eng context is foreign"] == 0
    assert shares("--drop-boilerplate")[1]["of eng context is boilerplate"] < before["of eng context is boilerplate"]
    assert shares("--needs", "formality")[1]["of pairs need context for “you”"] == 1


def test_the_funnel_has_the_pipelines_order(build, raw, out):
    write_untidy(raw)
    build("--block-words", raw / "words", "--min-bicleaner", 0.5, "--block-domains", raw / "domains", "--deduplicate")
    first_screen = (out / "report.html").read_text().partition("<details>")[0]
    reasons = ("blocked domain", "Bicleaner score too low", "blocked word", "duplicate", "kept")
    assert sorted(reasons, key=lambda reason: first_screen.index(f"<td>{reason}</td>")) == list(reasons)


def test_show_prints_rows_without_control_characters(cli, hostile, built):
    shown = cli("show", hostile)
    assert "> It is <b>bold</b>." in shown
    assert "\x1b" not in shown
    assert "row 3 " in cli("show", built / "out", "eng-deu.paragraphs", "--split", "train", "--skip", 2, "-n", 1)


def test_the_demo_says_that_it_is_made_up(cli, tmp_path):
    shown = cli("demo", "--keep", tmp_path)
    assert "made-up" in shown
    assert "> Sie ist vom Bahnhof aus zu sehen." in shown
    assert "kept 9 of 12" in shown


def test_help_loads_no_heavy_library_and_a_build_does_without_datasets():
    code = """
        import contextlib, sys
        from paracrawl_builder.commands.main import main
        with contextlib.suppress(SystemExit):
            main(["--help"])
        result = [sorted({"numpy", "pyarrow", "lxml", "langcodes"} & sys.modules.keys())]
        for name in commands:
            with contextlib.suppress(SystemExit):
                main([name, "--help"])
        main(["demo"])
        result.append(sorted({"datasets", "pandas", "torch"} & sys.modules.keys()))
    """
    assert python(code, commands=list(COMMANDS)) == [[], []]
