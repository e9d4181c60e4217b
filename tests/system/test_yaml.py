from typing import Literal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from route_parity.core import wire
from route_parity.core.errors import InputError
from route_parity.system.yaml import YamlFile, yaml_text


def read(text):
    file = YamlFile("in.yaml", text)
    return file.data(file.root)


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        (
            "[1.0, 1.00, 1e3, -0, 123456789012345678901234567890]",
            "[1.0, 1.00, 1e3, -0, 123456789012345678901234567890]",
        ),
        (
            "[no, on, 12:30, 2027-01-02, 007, 0x1f, .inf]",
            '["no", "on", "12:30", "2027-01-02", "007", "0x1f", ".inf"]',
        ),
        ("[True, FALSE, ~, Null, 'true', \"1\", !!str 2]", '[true, false, null, null, "true", "1", "2"]'),
        ("z: 1\n10: 2\ntrue: 3\na:", '{"z": 1, "10": 2, "true": 3, "a": null}'),
        ("- &a {x: 1, y: 2}\n- {w: 0, <<: *a, x: 3}", '[{"x": 1, "y": 2}, {"w": 0, "x": 3, "y": 2}]'),
        ("<<: [{x: 1}, {x: 2, y: 2}]\n'<<': 3", '{"x": 1, "y": 2, "<<": 3}'),
        ("# nothing\n", "{}"),
    ],
)
def test_yaml_is_read_as_json(text, spelled):
    assert wire.dumps(read(text)) == spelled


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(tmp_path, encoding):
    path = tmp_path / "in.yaml"
    path.write_text("text: |\n  blå\n  sjø\n", encoding=encoding, newline="\r\n")
    file = YamlFile(path)
    assert file.data(file.root) == {"text": "blå\nsjø\n"}


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 30))
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 500))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: [1, 2\nc: 3", "in.yaml:3: bad YAML"),
        ("a:\n\tb: 1", "in.yaml:2: .*spaces, not tabs"),
        ("a:\n  b:\xa0c\n  d: e", "in.yaml:3: .*no-break spaces"),
        ("```yaml\na: 1\n```", "in.yaml:1: .*Markdown fence"),
        ("a: å\nb: \x01", "in.yaml:2: bad YAML: control characters"),
        ("a: 1\nb: 2\na: 3", "in.yaml:3: the key 'a' appears twice"),
        ("a: 1\nb: {content: Hello, world}", "in.yaml:2: 'world' has no value; .*comma"),
        ("a: {{ name }}", "in.yaml:1: a key must be text"),
        ("a: 1\nb: !!python/name:os.system ''", "in.yaml:2: the tag .* is not supported"),
        ("--- !odd", "in.yaml:1: the tag !odd is not supported"),
        ("a: &a [*a]", "in.yaml:1: \\*a names no finished anchor"),
        ("a: 1\n---\nb: 2", "in.yaml:3: expected one YAML document"),
        pytest.param(ALIAS_BOMB, "in.yaml:7: expands to more than 1,000,000 values", id="alias-bomb"),
        pytest.param(f"- &a {'x' * 100_000}\n" + "- *a\n" * 1000, "expands to more than", id="text-bomb"),
        pytest.param(ALIAS_TOWER, "nested more than 100 levels", id="alias-tower"),
        pytest.param("[" * 100_000, "in.yaml:1: .*nest", id="brackets"),
        pytest.param("- " * 100_000, "in.yaml:1: .*nest", id="dashes"),
    ],
)
def test_bad_yaml_names_the_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


class Berth(msgspec.Struct):
    name: str
    side: Literal["port", "starboard"] = "port"
    depth: int | None = None
    releases: tuple[str, ...] = ()


def berth(text):
    file = YamlFile("in.yaml", text)
    return file.typed(file.root, Berth)


def test_typed_text_keeps_its_spelling_and_one_item_is_a_list():
    assert berth("name: 1.10\ndepth: 4\nreleases: 0.50") == Berth("1.10", depth=4, releases=("0.50",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("depth: 4", "in.yaml:1: `name` is missing"),
        ("name: a\ndpeth: 4", "in.yaml:2: unknown key 'dpeth'; did you mean 'depth'"),
        ("name: a\ndepth: deep", "in.yaml:2: depth: Expected `int`"),
        ("name: a\nside: left", "in.yaml:2: side: .*choose from port, starboard"),
    ],
)
def test_typed_errors(text, message):
    with pytest.raises(InputError, match=message):
        berth(text)


TEXT = st.text() | st.sampled_from(["<<", "null", "True", "1.0", "~", "a\n", "$x", "\x85", "a \u2028 b", "k" * 2000])
NUMBERS = st.integers() | st.sampled_from(["1.0", "1.00", "1E+2", "-0", "1e400"]).map(wire.number)
DATA = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=12,
)


@settings(derandomize=True, database=None, deadline=None)
@given(DATA)
def test_written_yaml_reads_back_with_its_order_and_spelling(data):
    assert wire.dumps(read(yaml_text([data]))) == wire.dumps([data])
