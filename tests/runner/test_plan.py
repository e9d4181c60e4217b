from hypothesis import given
from hypothesis import strategies as st

from route_parity.core.report import Shard
from route_parity.runner.plan import share


@given(st.integers(0, 80), st.integers(1, 40))
def test_shards_partition_the_matrix_evenly(engines, count):
    parts = [range(engines)[share(engines, Shard(index, count))] for index in range(1, count + 1)]
    assert [each for part in parts for each in part] == list(range(engines))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
