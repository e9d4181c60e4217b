import io
import json
import re

from markdown_it import MarkdownIt

import sample_reports as samples
from route_parity.core.cell import Edit, Evidence, Verdict
from route_parity.core.report import Changes
from route_parity.reporting import markdown
from sample_reports import cell, drift, report

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def summary(made):
    out = io.StringIO()
    markdown.write(made, out)
    return out.getvalue()


def fences(text, language):
    return [token.content for token in PARSER.parse(text) if token.info == language]


def test_a_summary_has_the_outcome_the_grid_and_each_finding():
    text = summary(report(cell(), drift(stand_in=True), drift("order", "keys-reordered", Verdict.KNOWN)))
    assert text.startswith("## ❌ route-parity failed: new drift in 1 cell\n")
    assert "<td><strong>1/3 drift</strong><br>1/3 known</td>" in PARSER.render(text)
    assert "<details open><summary><code>strict-added</code>: 1 drift; +4 stand-in tokens" in text
    assert "<details><summary><code>keys-reordered</code>: 1 known; +4 tokens" in text
    assert fences(text, "sh") == [f"route-parity repro qwen3/0.5.20/{case}\n" for case in ("tool", "order")]
    assert fences(text, "diff")[0].splitlines() == [
        "--- queued",
        "+++ chat",
        '- …m↵{"name": "get_weather"}<|im_end|>↵<|im_start|>…',
        '+ …m↵{"name": "get_weather", "strict": false}<|im_end|>↵<|im_start|>…',
    ]


def test_a_summary_leads_with_what_changed():
    changes = Changes("yesterday", ("qwen3/0.5.20/tool",), (), (), ("a/b/c",))
    assert summary(report(drift(), changes=changes)).split("\n\n")[1:3] == [
        "### Since the run of `yesterday`",
        "- 1 new (strict-added): `qwen3/0.5.20/tool`\n- 1 missing: `a/b/c`",
    ]


def test_a_summary_fits_a_comment_and_is_cut_between_blocks():
    large = {"prompt": "天" * 9000, "edits": [Edit(0, 3000, "地" * 3000)], "note": "人" * 5000}
    cells = (drift(str(n), "unexplained", signature=str(n), **large) for n in range(100))
    text = summary(report(*cells, errors=("誤" * 5000,) * 1000))
    assert 40_000 < len(text.encode()) <= markdown.LIMIT < 65_536
    assert text.count("<details") == text.count("</details>") > 0
    assert "990 more" in text
    assert text.endswith("have the rest.\n")


def test_text_stays_text():
    made = samples.awkward_report()
    for text in (summary(made), *(markdown.bug_report(each, made.causes, made.run) for each in made.cells)):
        assert text.replace("\n", "").isprintable()
        page = PARSER.render(text)
        assert "&lt;img src=x onerror=alert(1)&gt; ]]&gt; &amp;amp;" in page
        assert set(re.findall(r"</?(\w+)", page)) <= {
            *("h1", "h2", "h3", "p", "ul", "li", "strong", "code", "pre", "blockquote", "br"),
            *("table", "thead", "tbody", "tr", "th", "td", "details", "summary"),
        }


def test_a_users_text_is_only_ever_in_code_so_that_it_mentions_nobody():
    page = PARSER.render(
        summary(report(cell(Verdict.UNMEASURED, note="@a"), drift("@a", note="@a"), errors=("```\n@a",)))
    )
    assert page.count("@a") == 4
    assert "@a" not in re.sub("<code.*?</code>", "", page, flags=re.DOTALL)


def test_a_bug_report_has_what_a_maintainer_needs():
    found = drift(evidence=Evidence(samples.REQUEST, ('{"messages": []}',), "ab", (Edit(1, 2, "c"),)))
    text = markdown.bug_report(found, samples.CAUSES, samples.run_info())
    earlier, request = fences(text, "json")
    assert json.loads(earlier) == {"messages": []}
    assert json.loads(request) == json.loads(samples.REQUEST)
    assert fences(text, "diff") == ["--- queued\n+++ chat\n- ab\n+ ac\n"]
    for said in ("1.00", "a" * 64, "(a stand-in)", "pydantic 2.12.0", "`strict-added`", "reproduce.sh"):
        assert said in text
    assert "glm-5" not in text
