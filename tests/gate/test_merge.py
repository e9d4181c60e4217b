import pytest

from route_parity.core.errors import ParityError
from route_parity.core.report import BuildInfo, BuildKind, Scope, Shard
from route_parity.gate.merge import merged
from sample_reports import cell, report, run_info

FAMILIES = ("qwen3", "glm-5")


def shard(index, sha256):
    build = BuildInfo("SGLang", BuildKind.CHECKOUT, "1.0.1", "c0ffee", True, sha256)
    run = run_info(releases=("fork",), builds={"fork": build}, shard=Shard(index, 2), scope=Scope(FAMILIES))
    return report(cell(family=FAMILIES[index - 1], release="fork"), run=run)


def test_shards_merge_only_if_they_ran_the_same_code_of_a_checkout():
    whole = merged([shard(1, "a" * 64), shard(2, "a" * 64)])
    assert [each.family for each in whole.cells] == list(FAMILIES)
    with pytest.raises(ParityError, match="they differ in the code of fork"):
        merged([shard(1, "a" * 64), shard(2, "b" * 64)])
