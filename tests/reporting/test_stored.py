import json
import shutil

from support import ROOT, cli, saved


def test_a_report_of_the_first_format_opens_whole(tmp_path):
    shutil.copy(ROOT / "tests/stored/report-format-1.json", tmp_path / "old.json")
    assert cli("report", "old.json", cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"}).returncode == 1
    assert saved(tmp_path / "reports") == json.loads((tmp_path / "old.json").read_text())
