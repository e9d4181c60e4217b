import pytest

from faults.bodies import exchange, tool_call
from support import cli, saved, write_requests

pytestmark = pytest.mark.engine


def test_deeply_nested_arguments_get_a_cell(live, tmp_path):
    # They are one string to the reader of requests, so its limit on nesting does not stop them.
    nested = ['{"a": ' * 600 + "1" + "}" * 600, '{"a": ' + "[" * 600 + "]" * 600 + "}"]
    log = write_requests(tmp_path / "log.jsonl", *(exchange(tool_call(arguments)) for arguments in nested))
    result = cli("run", "--url", live, "--requests", log, cwd=tmp_path)
    assert "Traceback" not in result.stderr
    verdicts = [cell["verdict"] for cell in saved(tmp_path / "reports")["cells"]]
    assert len(verdicts) == 2 and "unmeasured" not in verdicts
