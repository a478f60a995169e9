"""What people read: the report in a real browser, `show`, `demo` and `--help`."""

import shutil

import pytest

from paracrawl_builder.commands.main import COMMANDS
from support.corpus import Corpus, site
from support.running import needs, python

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
        assert "<i>.example" in page.inner_text("body")
        funnel = page.locator(".chart").first
        assert funnel.inner_text().split()[:9] == ["in", "all", "5", "kept", "1", "20.0%", "page", "not", "in"]
        kept, lost, _ = (bar.bounding_box()["width"] for bar in funnel.locator(".bar").all())
        assert lost == pytest.approx(3 * kept, rel=0.05)
        assert page.evaluate("document.documentElement.scrollWidth") <= 420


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
