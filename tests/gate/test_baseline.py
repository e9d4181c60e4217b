"""The baseline, on real engines: a user's own template, their own requests, and what `accept` keeps."""

import json
import shutil
import subprocess
from datetime import date

import pytest

import route_parity
from proxy import Answer, proxy
from route_parity import ParityError
from route_parity.gate import known
from route_parity.gate.accept import accept
from route_parity.gate.merge import judged_again
from support import TOOL, ask, cli, saved, serving, write_requests

pytestmark = pytest.mark.engine

TEMPLATE = """\
{% if tools %}Your tools are these:
{% for tool in tools %}{{ tool | tojson }}
{% endfor %}{% endif %}
{% for message in messages %}<|im_start|>{{ message.role }}
{% if message.role == "tool" %}Result: {% endif %}{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}
"""
CONFIG = (
    "families: mine\nfamily-paths: families\nreleases: [0.5.23, 1.0.1]\ncases: [basic, tools/one, tools/exchange]\n"
)
IMAGE = ask([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])
BARE_TOOL = ask(tools=[{"type": "function", "function": {"name": "tide", "parameters": {}}}])


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    """A project with a template of its own, after `accept`."""
    folder = tmp_path_factory.mktemp("accepted")
    (folder / "families").mkdir()
    (folder / "families/mine.jinja").write_text(TEMPLATE)
    (folder / "families/mine.yaml").write_text("model: me/mine\ntemplate: {file: mine.jinja}")
    (folder / "route-parity.yaml").write_text(CONFIG)
    cli("run", "--out", "healthy", cwd=folder)
    assert cli("accept", "healthy", "--known", "known.yaml", "--reason", "Upstream.", cwd=folder).returncode == 0
    (folder / "route-parity.yaml").write_text(f"{CONFIG}known: known.yaml\n")
    return folder


@pytest.fixture
def project(accepted, tmp_path):
    return shutil.copytree(accepted, tmp_path / "project")


def edit_template(project, *replacements):
    text = TEMPLATE
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (project / "families/mine.jinja").write_text(text)


def test_three_edits_are_three_findings_in_merged_shards_and_accept_takes_them(project):
    edit_template(project, ("are these", "follow"), ("Result: ", ""), ("<|im_end|>\n", "<|im_end|>\n\n"))
    for shard in "12":
        assert cli("run", "--shard", f"{shard}/2", "--out", shard, cwd=project).returncode == 1
    result = cli("report", "1", "2", "--previous", "healthy", cwd=project)
    edits = [line for line in result.stdout.partition("Known drift")[0].splitlines() if line.startswith("  | ")]
    assert (result.returncode, len(edits), result.stdout.count("moved    template (")) == (1, 3, 3)
    assert all(mark in "".join(edits) for mark in ("[-are these-]{+follow+}", "[-Result:␣-]", "{+↵+}"))
    changes = saved(project / "reports")["changes"]
    assert (len(changes["changed"]), changes["fixed"]) == (14, [])
    for name in ("summary.md", "junit.xml", "report.html"):
        assert "follow" in (project / "reports" / name).read_text()
    assert "--reason" in cli("accept", "reports", cwd=project).stderr
    assert "14 cells recorded" in cli("accept", "reports", "--reason", "Reworded.", cwd=project).stdout
    assert cli("report", "reports", "--known", "known.yaml", cwd=project).returncode == 0
    assert cli("report", "healthy", "--known", "known.yaml", cwd=project).returncode == 1


def test_a_template_that_drops_system_messages_fails_though_the_routes_agree(project):
    edit_template(project, ("for message in messages", "for message in messages if message.role != 'system'"))
    result = cli("run", "--release", "1.0.1", "--case", "basic/system", cwd=project)
    (cell,) = saved(project / "reports")["cells"]
    assert (result.returncode, cell["verdict"], "«system»" in cell["changed"]["departures"][0]["old"]) == (
        1,
        "match",
        True,
    )
    again = subprocess.run(cell["repro"], shell=True, cwd=project, capture_output=True, text=True, check=False)
    assert again.returncode == 1 and "«system»" in again.stdout


def test_a_crash_in_the_tool_loop_fails_with_its_error_and_prunes_nothing(project):
    edit_template(project, ("{{ tool | tojson }}", "{{ tool.schema.title }}"))
    result = cli("run", cwd=project)
    assert result.returncode == 1 and "has no attribute 'schema'" in result.stdout and "is gone" not in result.stdout
    before = known.load(project / "known.yaml").entries
    for _ in range(2):
        assert cli("accept", "reports", "--prune", "--reason", "For now.", cwd=project).returncode == 0
    assert before and known.load(project / "known.yaml").entries == before


def test_a_run_with_another_set_up_takes_nothing_from_the_usual_one(project):
    result = cli("run", "--fix", "as-sent", cwd=project)
    assert result.returncode == 1 and "flags (fix)" in result.stdout and "is gone" not in result.stdout
    assert "0 removed" in cli("accept", "reports", "--prune", "--reason", "With the hook.", cwd=project).stdout
    for report in ("reports", "healthy"):
        assert cli("report", report, "--known", "known.yaml", "--out", "again", cwd=project).returncode == 0


def test_a_release_with_no_record_fails_if_both_routes_have_changed(project):
    edit_template(project, ("<|im_end|>\n", "<|im_end|>\n\n"))
    result = cli("run", "--release", "0.5.20", "--case", "basic/plain", cwd=project)
    assert result.returncode == 1 and "; build (release 1.0.1 to 0.5.20" in result.stdout


def test_a_missing_baseline_is_an_error_and_not_a_weaker_gate(project):
    (project / "known.baseline.jsonl").unlink()
    with pytest.raises(ParityError, match=r"known\.yaml:1: its baseline .* is missing"):
        known.load(project / "known.yaml")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace("\n", "\n<<<<<<< ours\n", 1), ":2: a merge conflict"),
        (lambda text: text[:-20], "not a line of a baseline"),
        (lambda text: "", "not a baseline"),
        (lambda text: text.replace('["format",1', '["format",2'), "upgrade route-parity"),
    ],
)
def test_a_damaged_baseline_is_named(project, damage, message):
    baseline = project / "known.baseline.jsonl"
    baseline.write_text(damage(baseline.read_text()))
    with pytest.raises(ParityError, match=message):
        known.load(project / "known.yaml")


def test_a_baseline_that_windows_saved_holds_and_accepting_again_changes_nothing(project):
    baseline, report = project / "known.baseline.jsonl", route_parity.load_report(project / "healthy")
    clean = baseline.read_bytes()
    baseline.write_text(clean.decode(), encoding="utf-8-sig", newline="\r\n")
    judged = judged_again(report, known.load(project / "known.yaml"))
    assert judged.exit_status == 0 and None not in [cell.recorded_causes for cell in judged.cells]
    assert (accept(report, project / "known.yaml", None).recorded, baseline.read_bytes()) == (0, clean)


def test_two_branches_that_record_other_cases_merge(live, tmp_path):
    def accepting(name, *cases):
        (tmp_path / name).mkdir()
        report = route_parity.run(url=live, cases=["basic", "tools/one", "content/shape/empty", *cases])
        return accept(report, tmp_path / name / "known.yaml", "Seen.").baseline

    base, ours, theirs = (
        accepting("base"),
        accepting("ours", "controls/effort/low"),
        accepting("theirs", "tools/several"),
    )
    subprocess.run(["git", "merge-file", ours, base, theirs], check=True)
    assert ours.read_text() == accepting("both", "controls/effort/low", "tools/several").read_text()


def test_own_requests_that_were_not_compared_fail_until_accepted_and_say_why(live, tmp_path):
    write_requests(tmp_path / "log.jsonl", ask(), IMAGE, {"messages": []})
    flags = ["--url", live, "--requests", "log.jsonl"]
    result = cli("run", *flags, cwd=tmp_path)
    outputs = [result.stdout, cli("repro", "log.jsonl", "--url", live, cwd=tmp_path).stdout]
    outputs += [(tmp_path / "reports" / name).read_text() for name in ("summary.md", "junit.xml", "report.html")]
    assert (result.returncode, saved(tmp_path / "reports")["counts"]) == (
        1,
        {"match": 1, "refused": 1, "unsupported": 1},
    )
    assert all("takes no image" in text and "cannot be empty" in text for text in outputs)
    assert "`route-parity accept reports/report.json --known known-drift.yaml --reason TEXT`" in result.stdout
    assert cli("accept", "reports", "--known", "known.yaml", "--reason", "Text only.", cwd=tmp_path).returncode == 0
    write_requests(tmp_path / "log.jsonl", IMAGE, ask("Reordered, and with a new one."), IMAGE | {"user": "other"})
    report = route_parity.run(url=live, requests=tmp_path / "log.jsonl", known=tmp_path / "known.yaml")
    assert [(cell.standing, cell.accepted) for cell in report.cells] == [
        ("unsupported", ("Text only.",)),
        ("match", ()),
        ("uncompared", ()),
    ]


def test_a_family_that_a_release_predates_passes_with_own_requests(tmp_path):
    log = write_requests(tmp_path / "log.jsonl", ask())
    report = route_parity.run(families=["gemma-4", "qwen3"], releases="0.5.10.post1", requests=log)
    assert (report.standings, report.exit_status) == ({"match": 1, "unsupported": 1}, 0)


def test_another_url_or_another_nights_log_does_not_show_drift_to_be_gone(live, tmp_path):
    path, log = tmp_path / "known.yaml", write_requests(tmp_path / "log.jsonl", BARE_TOOL, ask())

    def mends(call):
        if call.is_chat('"tools"'):
            return call.answer_from(call.prompt().replace(', "description": null', ""))
        return None

    with proxy(live) as usual, proxy(live, mends) as other:
        (entry,) = accept(route_parity.run(url=usual.url, requests=log), path, "Upstream.").added
        mended = route_parity.run(url=other.url, requests=log, known=path)
        assert mended.counts == {"match": 2} and accept(mended, path, None, prune=True).pruned == []
        assert route_parity.run(url=usual.url, requests=log, known=path).exit_status == 0
        write_requests(log, ask("No tools tonight."), ask())
        for _ in range(2):
            assert (
                accept(route_parity.run(url=usual.url, requests=log, known=path), path, None, prune=True).pruned == []
            )
    assert known.load(path).entries == (entry,)


def test_prune_removes_the_records_of_requests_that_left_their_own_file_only(live, tmp_path):
    def pruned_after(folder, *bodies):
        (tmp_path / folder).mkdir(exist_ok=True)
        report = route_parity.run(url=live, requests=write_requests(tmp_path / folder / "log.jsonl", *bodies))
        return accept(report, tmp_path / "known.yaml", None, prune=True).forgotten

    assert pruned_after("ours", ask("One"), ask("Two")) == pruned_after("theirs", ask("Three"), ask("Four")) == 0
    assert pruned_after("ours", ask("One"), ask("Five")) == 1


def test_a_changed_prompt_cannot_be_accepted_for_a_while(live, tmp_path):
    path = tmp_path / "known.yaml"
    accept(route_parity.run(url=live, cases="basic/plain"), path, None)
    changed = route_parity.run(url=live, cases="basic/plain", template_kwargs={"enable_thinking": False})
    with pytest.raises(ParityError, match="--expires cannot apply"):
        accept(changed, path, "For today.", expires=date.today())


def test_nothing_that_is_committed_or_posted_holds_private_text(live, tmp_path):
    schema = {"type": "object", "properties": {"zanzibar_code": {"type": "zanzibar", "default": 4242424}}}
    tool = {"type": "function", "function": {"name": "zanzibar", "parameters": {"properties": {"zanzibar": {}}}}}
    write_requests(
        tmp_path / "log.jsonl",
        ask("Sail to Zanzibar with the 4242424 crates.\nThen 桑给巴尔.", tools=[tool]),
        ask(tools=[{"type": "function", "function": TOOL["function"] | {"parameters": schema}}]),
        {"messages": [{"role": "zanzibar", "content": "We sail to Zanzibar at dawn."}]},
        ask("Echo the plans for Zanzibar, or 4242424."),
        ask("Forbid the plans for Zanzibar."),
        ask("Inject."),
    )
    with (tmp_path / "log.jsonl").open("a") as log:
        log.write('{"messages": [], "zanzibar": 1, "zanzibar": 2}\n')

    def gateway(call):
        if call.is_chat("the plans"):
            text = call.body["messages"][0]["content"]
            return Answer({"error": f"Not allowed: {text[:-3]}"}, 400 if "Echo" in text else 403)
        if call.is_chat("Inject"):
            call.body["messages"].insert(0, {"role": "system", "content": "Our secret harbour is Zanzibar."})
        return None

    with proxy(live, gateway) as server:
        cli("run", "--url", server.url, "--requests", "log.jsonl", cwd=tmp_path)
    assert cli("accept", "reports", "--known", "known.yaml", "--reason", "Seen.", cwd=tmp_path).returncode == 0
    assert saved(tmp_path / "reports")["counts"] == {"drift": 5, "unmeasured": 1}
    for name in ("known.yaml", "known.baseline.jsonl", "reports/summary.md", "reports/junit.xml"):
        text = (tmp_path / name).read_text()
        assert [word for word in ("anzibar", "424242", "桑", "plans", "harbour") if word in text] == [], name
    assert "description-default-added" in (tmp_path / "reports/summary.md").read_text()
    assert "Sail to Zanzibar" in (tmp_path / "reports/report.json").read_text()


def test_a_baseline_holds_on_another_day_and_another_python(tmp_path):
    """The proxy plays a server with a real clock, on a Python that reports a repeated keyword as a TypeError."""
    cases, path = ["basic/plain", "controls/kwargs/tools"], tmp_path / "known.yaml"
    with serving("--family", "llama-3.2", "--release", "1.0.1", cwd=tmp_path) as url:
        accept(route_parity.run(url=url, cases=cases), path, "Seen.")

        def elsewhere(call):
            if call.path == "/server_info":
                info = call.forward()
                del info.body["internal_states"][0]["route_parity"]["clock"]
                return info
            if call.is_chat("chat_template_kwargs"):
                return Answer(
                    {"message": "apply_chat_template() got multiple values for keyword argument 'tools'"}, 400
                )
            if call.is_chat():
                today = call.prompt().replace("15 Jan 2026", date.today().strftime("%d %b %Y"))
                return call.answer_from(today.removeprefix("<|begin_of_text|>"))
            return None

        with proxy(url, elsewhere) as server:
            report = route_parity.run(url=server.url, cases=cases, known=path)
        assert any(date.today().strftime("%d %b %Y").encode() in call.raw for call in server.calls)
    assert (report.standings, report.exit_status) == ({"match": 1, "refused": 1}, 0)


def test_previous_outlives_a_night_that_failed(live, tmp_path):
    flags = ["run", "--case", "basic/plain", "--previous", "reports/report.json", "--url"]
    first, failed, failed_again, later = (cli(*flags, url, cwd=tmp_path) for url in (live, "none", "none", live))
    assert [each.returncode for each in (first, failed, failed_again, later)] == [0, 2, 2, 0]
    assert "compared with none" in first.stderr and "Nothing changed" in later.stdout
    assert json.loads((tmp_path / "reports/report.json").read_text())["changes"] is not None
