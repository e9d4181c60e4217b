"""report.html, in real Chromium."""

import os
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

import sample_reports as samples
from route_parity.core.cell import Answers, Edit, Evidence, Verdict, apply_edits
from route_parity.core.report import Changes
from route_parity.reporting import html
from sample_reports import cell, drift, report

pytestmark = pytest.mark.browser

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SIDE_TEXT = """side => [...document.querySelectorAll(`.sides > pre.${side}`)].map(pre => {
    const copy = pre.cloneNode(true);
    copy.querySelectorAll(".ghost").forEach(symbol => symbol.remove());
    return copy.textContent;
}).join("")"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("there is no `chromium` on PATH to open report.html with")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report. The test fails if the page logs an error or asks for anything but itself."""
    path, faults, contexts = tmp_path / "report.html", [], []

    def open_page(made, *, scripts=True, **address):
        with path.open("w", encoding="utf-8", newline="") as out:
            html.write(made, out)
        contexts.append(browser.new_context(java_script_enabled=scripts, offline=True))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith(path.as_uri()) or faults.append(asked.url))
        page.goto(f"{path.as_uri()}#{urlencode(address)}")
        if scripts:
            page.wait_for_selector("dialog[open]" if "cell" in address else "#shown:has-text('Showing')")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def listed(page):
    return page.locator("#list a")


def test_the_grid_the_causes_and_the_search_lead_to_their_cells(visit):
    page = visit(report(cell(), drift(), drift("order", "keys-reordered", Verdict.KNOWN, family="glm-5")))
    expect(listed(page)).to_have_text(["qwen3/0.5.20/tool", "glm-5/0.5.20/order", "qwen3/0.5.20/plain"])
    page.locator(".square").first.click()
    expect(listed(page)).to_have_text(["qwen3/0.5.20/tool", "qwen3/0.5.20/plain"])
    page.get_by_label("Verdict").select_option("match")
    page.reload()
    expect(listed(page)).to_have_text(["qwen3/0.5.20/plain"])
    page.locator(".run.known").click()
    expect(listed(page)).to_have_text(["glm-5/0.5.20/order"])
    page.get_by_role("button", name="Clear").click()
    expect(listed(page)).to_have_count(3)
    page.get_by_label("Search").fill("STRICT qwen")
    expect(listed(page)).to_have_text(["qwen3/0.5.20/tool"])


def test_a_cause_is_gone_only_where_the_release_was_compared(visit):
    page = visit(
        report(
            cell(release="0.5.9"),
            drift(release="0.5.10", stand_in=True),
            cell(release="0.5.20"),
            cell(release="1.0.0"),
            cell(Verdict.UNMEASURED, "tool", release="1.0.0"),
        ),
        scripts=False,
    )
    expect(page.locator("#causes tbody tr").first.locator("td")).to_have_text(
        ["+4 stand-in tokens", "none", "1 drift came", "gone", "not fully compared"]
    )


def test_both_prompts_are_shown_whole_with_offsets_in_code_points(visit):
    prompt = "😀😀 one\n" + "😀" * 1500 + "x two\n\nthree" + "\nline" * 400 + " end"
    edits = tuple(samples.edit(prompt, *pair) for pair in (("one", "1\n😀"), ("two", ""), ("end", "END")))
    page = visit(report(drift(prompt=prompt, edits=edits, stand_in=True)), cell="qwen3/0.5.20/tool")
    expect(page.locator("dialog del")).to_have_text(["one", "two", "end"])
    expect(page.locator("dialog")).to_contain_text("20 → 24 (+4) stand-in")
    folds = page.locator(".sides > button")
    expect(folds).to_have_count(2)
    for _ in range(2):
        folds.first.click()
    assert page.evaluate(SIDE_TEXT, "left") == prompt
    assert page.evaluate(SIDE_TEXT, "right") == apply_edits(prompt, edits)


def test_many_changes_come_a_batch_at_a_time(visit):
    prompt, edits = "abcd\n" * 300, tuple(Edit(at, at + 1, "X") for at in range(0, 1500, 5))
    page = visit(report(drift(prompt=prompt, edits=edits)), cell="qwen3/0.5.20/tool")
    page.get_by_role("button", name="100 changes left").click()
    assert page.evaluate(SIDE_TEXT, "right") == apply_edits(prompt, edits)


def test_refusals_requests_and_answers_are_shown(visit):
    request = '{"2": 1.00, "1": ["a,{\\"b", {}]}'
    evidence = Evidence(request, ('{"first": 1}',), "the prompt", refusals=("bad role", None))
    found = drift(evidence=evidence, answers=Answers(("😀 is", "😀 was"), True, 2))
    page = visit(report(found), cell=found.id)
    expect(page.locator(".sides").first.locator("pre")).to_have_text(["Refused: bad role", "the prompt"])
    expect(page.locator("dialog ins")).to_have_text("was")
    assert page.locator("dialog .command pre").all_text_contents() == [
        found.repro,
        '{\n  "first": 1\n}',
        '{\n  "2": 1.00,\n  "1": [\n    "a,{\\"b",\n    {}\n  ]\n}',
    ]


def test_the_keyboard_is_enough(visit):
    page = visit(report(cell(), drift("first"), drift("second")))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.keyboard.press("/")
    page.keyboard.type("strict\n")
    expect(listed(page).first).to_be_focused()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#cell-title a")).to_have_text("qwen3/0.5.20/second")
    page.keyboard.press("k")
    expect(page.locator("#cell-title a")).to_have_text("qwen3/0.5.20/first")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "route-parity repro qwen3/0.5.20/first"
    page.keyboard.press("Escape")
    page.wait_for_url("**#search=strict")
    expect(listed(page).last).to_be_focused()


def test_routes_and_changes_can_be_filtered(visit):
    cells = (cell(), drift(), drift("streamed", routes=("queued", "stream")))
    run = samples.run_info(routes=("queued", "chat", "stream"))
    page = visit(report(*cells, run=run, changes=Changes("yesterday", (), (cell().id,), (), ())))
    page.get_by_role("link", name="1 fixed").click()
    expect(listed(page)).to_have_text([cell().id])
    page.locator(".square").last.click()
    expect(listed(page)).to_have_text(["qwen3/0.5.20/streamed"])


def test_the_theme_follows_the_system_and_can_be_switched(visit):
    page = visit(report())
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    page.get_by_role("button", name="Light or dark").click()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_text_stays_text(visit):
    made = samples.awkward_report()
    page = visit(made)
    page.locator(".square").click()
    expect(page.get_by_label("Family")).not_to_have_value("")
    listed(page).first.click()
    for _ in made.cells:
        title = page.locator("dialog[open] h2").text_content()
        expect(page.locator("#cell-body")).to_contain_text("<img src=x onerror=alert(1)> ]]> &amp;")
        assert page.locator("img").count() == 0
        assert "\u202e" not in page.locator("body").inner_text()
        if page.locator("#next").is_enabled():
            page.keyboard.press("j")
            expect(page.locator("#cell-title")).not_to_have_text(title)
    expect(page.locator("#cell-title .tag")).to_have_text("unsupported")


def test_a_large_report_is_small_and_its_last_cell_opens(visit, tmp_path):
    made = report(*samples.matrix(100))
    last = next(each for each in reversed(made.cells) if each.drifts)
    page = visit(made, cell=last.id)
    for _ in range(page.locator(".sides > button").count()):
        page.locator(".sides > button").first.click()
    assert page.evaluate(SIDE_TEXT, "left") == last.evidence.prompt
    expect(page.locator("#shown")).to_have_text("Showing 100 of 3,200 cells.")
    assert (tmp_path / "report.html").stat().st_size < 600_000


def test_a_bounded_page_says_what_it_leaves_out_and_keeps_failures(visit, monkeypatch):
    monkeypatch.setitem(html.LISTED_CELLS, "passing", 2)
    monkeypatch.setitem(html.EVIDENCE_BYTES, "failing", 0)
    made = report(*(cell(case=str(n)) for n in range(5)), drift("example"), drift("bare"))
    page = visit(made, cell="qwen3/0.5.20/bare")
    expect(page.locator("#bounded")).to_contain_text("does not list 3 match cells")
    expect(page.locator("#bounded")).to_contain_text("prompts and requests of 1 drift cells")
    expect(page.locator("dialog")).to_contain_text("no room")
    expect(page.locator("dialog .command")).to_contain_text("repro qwen3/0.5.20/bare")
    page.keyboard.press("k")
    expect(page.locator("dialog ins")).to_have_text(', "strict": false')
