import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from stackd.workspace.checkpoints import Checkpoints
from tests.support.plans import a_night
from tests.support.scenes import nasty


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    assert path, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def report(browser, stackd, home):
    """Writes the report and opens it. The page may ask for nothing, and complain of nothing."""
    file, page, noticed = home / "report.html", browser.new_page(), []
    page.on("request", lambda request: noticed.append(request.url))
    for event in ("console", "dialog", "pageerror"):
        page.on(event, lambda what: noticed.append(str(what)))

    def write_and_open():
        assert "report.html" in stackd("report", "--output", "report.html")
        page.goto(file.as_uri())
        return page

    yield write_and_open
    page.close()
    assert noticed == [file.as_uri()]


def overflows_when_narrow(page):
    page.set_viewport_size({"width": 320, "height": 600})
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def bar(page, title):
    return page.locator(".flame a", has_text=re.compile(f"^{title}")).locator("rect").bounding_box()


def test_the_outcome_comes_first_and_the_rest_bears_it_out(report, scene):
    work = scene(check="make test")
    work.plan("Parse", check="make parse")
    work.plan("Print", "Ship")
    work.start("Parse")
    work.plan("Lex")
    work.do("Lex", tokens=30_000)
    work.fail()
    work.edit(12_000)
    work.send("step.finished", tool="bash", input="make 2", exit=0)
    work.frame("pop", status="completed", results="It parses.")
    work.stop()
    work.do("Print", results="It prints.")
    work.frame("invalidate", sessionID="Ship", reason="Not this week")
    work.stop("All done.", changed=["tests/test_parse.py", "a.py"])
    page = report()

    verdict = page.inner_text(".verdict")
    assert verdict.startswith("Done")
    assert "Check passes: make test" in verdict
    assert "3 of 3 frames completed, 1 of them verified by a check. 1 other dropped." in verdict
    dropped, unverified, tests = (p.split() for p in page.locator(".caveats > *").all_inner_texts())
    assert dropped[1:] == ["Ship", "Not", "this", "week"]
    assert (unverified[1:], tests[-1]) == (["Lex", "Print"], "tests/test_parse.py")
    assert page.inner_text(".figures").split("\n")[-4:] == ["Tokens", "43k", "Cost", "$0.43"]

    parse, lex, printing = (bar(page, title) for title in ("Parse", "Lex", "Print"))
    assert parse["x"] < lex["x"] < lex["x"] + lex["width"] < parse["x"] + parse["width"]
    assert parse["x"] + parse["width"] < printing["x"]
    assert parse["y"] == printing["y"] < lex["y"]
    assert "42k tokens · $0.42" in page.text_content(".flame .verified")

    failures = page.locator(".score", has_text="Commands fail in a row")
    assert "peak 70 · threshold 70 · stepped in 1 time" in failures.inner_text()
    dot, line = (failures.locator(part).bounding_box() for part in ("circle", ".threshold"))
    assert dot["y"] < line["y"] + line["height"] / 2 < dot["y"] + dot["height"]
    assert page.locator(".score").count() == 1
    decided = page.locator(".decision h3").all_inner_texts()
    assert decided[0] == "Opened a frame for the failure"
    assert decided[-2:] == ["Continued the agent", "Called the task done"]

    assert not page.get_by_text("It prints.").is_visible()
    page.click(".caveats a:text('Print')")
    page.get_by_text("It prints.").wait_for()

    colours = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colours) != light
    assert not overflows_when_narrow(page)


def test_a_short_run_has_its_checks_and_its_diff_first_and_no_chart(report, scene, home):
    (home / "my years.py").write_text("leap = 4\n")
    store, can = Checkpoints(home), ["checkpoints", "baseline"]
    work = scene(check="make test", can=can)
    task = work.send("session.opened", can=can)["checkpoints"]["task"]
    work.send("work.starting", files=work.files, saved=store.save(task, 0))
    (home / "my years.py").write_text("leap = '<img src=x>'\nDB_PASSWORD=hunter2hunter2\n")
    (home / "big.txt").write_text("many lines\n" * 50_000)
    work.edit()
    work.stop("It is done.", saved=store.save(task, 1, session="s1"))
    (home / "later.py").write_text("The user's own.\n")
    page = report()

    assert "Check passes" in page.inner_text(".verdict")
    assert page.locator("h2").all_inner_texts() == ["Changes", "What it took", "Decisions"]
    assert page.locator("svg, img").count() == 0
    files = page.locator(".diff summary").all_inner_texts()
    assert files == ["big.txt +50,000 -0", "my years.py +2 -1"]
    assert page.inner_text(".diff .removed").strip() == "-leap = 4"
    assert "<img src=x>" in page.inner_text(".diff .added")
    assert "hunter2" not in page.content() and len(page.content()) < 50_000
    assert not overflows_when_narrow(page)


def test_markup_stays_text(report, send):
    nasty(send)
    page = report()
    assert page.locator("script, img, [onerror]").count() == 0
    for part in ("h1", "pre", "blockquote", ".caveats", ".flame", ".table", ".decisions", "title"):
        assert "<script>alert(1)</script>" in page.text_content(part), part
    assert "\x1b" not in page.content()
    assert "default-src 'none'" in page.get_attribute("[http-equiv]", "content")
    assert not overflows_when_narrow(page)


def test_a_night_away_does_not_squeeze_the_work(report, scene):
    work = scene()
    work.plan("Parse", "Print")
    work.do("Parse")
    work.stop("Which database should I use?")
    work.send("user.message", 8 * 3600, text="SQLite")
    work.do("Print")
    page = report()
    assert bar(page, "Parse")["width"] > 200
    assert page.text_content(".flame .silence") == "8h without events"


def test_subagents_side_by_side_and_folding_are_counted(report, scene, send):
    work = scene()
    work.frame("push", call="c1", title="Read", successCriteria="It is read")
    work.frame("pop", call="c2", status="completed", results="It is read.")
    sizes = {"c1": 100, "c0": 80_000, "c2": 100}
    messages = [
        {"key": call, "role": "assistant", "size": size, "calls": [call], "results": [call]}
        for call, size in sizes.items()
    ]
    work.send("request.building", last="c2", messages=messages)
    work.edit(1000)
    for name in ("Left", "Right"):
        helper = scene(name, parent="s1", title=name, at=work.now)
        helper.plan(f"{name}wards")
        helper.edit(2000)
    page = report()
    figures = page.inner_text(".figures").split("\n")
    assert figures[-6:-4] == ["Tokens", "5k"]
    assert figures[-2:] == ["Tokens saved by folding", "20k"]
    assert bar(page, "Left")["y"] != bar(page, "Right")["y"]


@pytest.mark.long
def test_it_opens_at_6300_frames(report, scene):
    work = scene()
    work.plan(*(f"Part {number}" for number in range(6299)))
    work.do("Part 6298")
    page = report()
    assert page.evaluate("document.querySelectorAll('.frame').length") == 6300
    assert page.evaluate("document.querySelectorAll('*').length") < 50_000
    assert page.evaluate("document.documentElement.scrollHeight") < 8000


def test_a_session_that_has_only_opened_has_a_report(stackd, send):
    send("session.opened")
    assert "Nothing is decided yet" in stackd("report", "--output", "-")


def test_a_failure_leaves_an_earlier_report_alone(stackd, scene, home):
    (home / "report.html").write_text("earlier")
    assert "no sessions yet" in stackd("report", "--output", "report.html", status=1)
    assert (home / "report.html").read_text() == "earlier"
    scene()
    assert "No such file" in stackd("report", "--output", "missing/report.html", status=1)


def test_a_plan_has_its_tasks_over_time_with_their_dependencies(report, home):
    a_night(home)
    page = report()
    assert page.locator(".verdict > strong").inner_text() == "Needs you"
    first, second = (page.locator("rect.bar.done").nth(n).bounding_box() for n in (0, 1))
    assert first["x"] + first["width"] < second["x"] and first["y"] < second["y"]
    links = page.locator(".link title").all_text_contents()
    assert "second follows first" in links and "last follows ask" in links
    assert "<b>TOML</b>" in page.locator("blockquote").inner_text()
    assert not overflows_when_narrow(page)
