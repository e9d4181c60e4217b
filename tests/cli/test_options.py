import shlex

import pytest

from route_parity.cli.options import OPTIONS
from route_parity.runner.invocation import flag_of
from route_parity.runner.settings import Settings
from support import ROOT, cli


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--family qwen38", "did you mean 'qwen3.8'"),
        ("--release 0.4.0", "too old"),
        ("--release newest", "not a build of SGLang"),
        ("--case tools/onee", "did you mean 'tools/one'"),
        ("--routes queued,caht", "did you mean 'chat'"),
        ("--routes chat", "two routes"),
        ("--url ''", "empty value"),
        ("--sie ''", "empty value"),
        ("--model ''", "empty value"),
        ("--shard 3/2", "I/N"),
        ("--url localhost:30000", "not a server's URL"),
        ("--requests absent.json", "absent.json"),
        ("--known absent.yaml", "absent.yaml"),
        ("--generate 4", "needs a model"),
        ("--concurrency 0", "concurrency"),
        ("--engine gpu", "--engine"),
        ("--routes queued,template", "the same route"),
        ("--routes chat@0.5.20,chat@1.0.1 --url http://127.0.0.1:9", "would not be used"),
        ("--case tools/one --case gpt-oss/1.0.1/tools/one", "gpt-oss/1.0.1"),
    ],
)
def test_bad_usage_exits_2_and_the_last_report_no_longer_looks_current(tmp_path, flags, message):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/junit.xml").write_text("green")
    result = cli("run", *shlex.split(flags), cwd=tmp_path)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (2, True, False)
    assert [path.name for path in (tmp_path / "reports").iterdir()] == ["junit.xml.previous"]


def test_every_setting_has_one_flag_and_a_line_in_the_manual():
    manual = (ROOT / "docs/reference.md").read_text()
    assert list(OPTIONS) == list(Settings.__struct_fields__)
    for name, (flag, _) in OPTIONS.items():
        assert flag.partition("/")[0] == flag_of(name)
        assert f"`{flag_of(name)}" in manual and f"`{name.replace('_', '-')}`" in manual
