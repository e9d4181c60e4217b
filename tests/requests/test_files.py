import json
import shlex
import shutil
import subprocess
import textwrap
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from route_parity.core import limits
from route_parity.core.errors import InputError
from route_parity.requests.files import read_requests

BODY = '{"model": "m", "messages": [{"role": "user", "content": "it\'s \\"5\\" $HOME é\\n"}], "top_p": 1.00, "n": -1e0}'
PRETTY = r"""{
  "model": "m",
  "messages": [
    {"role": "user", "content": "it's \"5\" $HOME é\n"}
  ],
  "top_p": 1.00,
  "n": -1e0
}"""
PYTHON = r"""{
    'model': 'm',  # served name
    'messages': ({'role': 'user', 'content': 'it\'s "5" ' '$HOME é\n'},),
    'top_p': 1.00, 'n': -1e0,
}"""
YAML = """\
model: m
messages:
  - role: user
    content: |
      it's "5" $HOME é
top_p: 1.00
n: -1e0
"""
CURL = "curl https://secret.invalid/v1/chat/completions -H 'Authorization: Bearer secret'"
QUOTED = shlex.quote(BODY)
DOUBLE_QUOTED = '"' + BODY.replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$") + '"'
ANSI_QUOTED = "$'" + BODY.replace("\\", "\\\\").replace("'", "\\'").replace("é", "\\u00e9") + "'"

FORMS = {
    "json": BODY,
    "pretty": PRETTY,
    "unindented": "\n".join(line.strip() for line in PRETTY.split("\n")),
    "indented": textwrap.indent(PRETTY, "    "),
    "commented": f"# from staging\n{PRETTY}\n// end",
    "array": f"[\n{PRETTY}\n]",
    "batch": f'{{"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": {BODY}}}',
    "wrapped": f'{{"id": 1, "request": {{"body": {json.dumps(BODY)}}}}}',
    "curl": f"{CURL} -d {QUOTED}",
    "curl-continued": f"$ {CURL} \\\n  --data-binary {shlex.quote(PRETTY)} \\ \n  -s | jq .",
    "curl-lost-backslash": f"{CURL}\n  --json {QUOTED}",
    "curl-attached": f"user@box:~$ {CURL} -sSd{QUOTED}",
    "curl-from-a-web-page": f"{CURL} \\\n  -d ".replace(" ", "\xa0") + QUOTED,
    "curl-double": f"{CURL} --data {DOUBLE_QUOTED}",
    "curl-ansi": f"{CURL} \\\n  --data-raw {ANSI_QUOTED} ;",
    "curl-script": f'#!/bin/sh\n# don\'t share\nexport K=1\ntime {CURL} -H "K: $(cat "k")" -d {QUOTED}',
    "curl-reply": f'{CURL} -d {QUOTED}\n{{"choices": [{{"message": {{"content": "ok"}}}}]}}',
    "curl-heredoc": f"{CURL} -d @- <<'EOF' | jq .\n{PRETTY}\nEOF",
    "curl-cat": f"cat <<'EOF' | {CURL} \\\n -d @-\n{PRETTY}\nEOF",
    "curl-cat-inline": f"{CURL} -d \"$(cat <<'EOF'\n{PRETTY}\nEOF\n)\"",
    "curl-herestring": f"{CURL} -d @- <<< {QUOTED}",
    "curl-cmd": 'curl.exe http://secret.invalid ^\n  -d "' + BODY.replace('\\"', '\\\\"').replace('"', '\\"') + '"',
    "python": PYTHON,
    "python-assigned": f"    # é\n    payload: dict = {PYTHON}",
    "yaml": YAML,
    "yaml-flow": f"---\n{BODY.replace(chr(34) + 'model' + chr(34), 'model')}",
}


def numbered(number):
    return f'{{"messages": [], "seed": {number}}}'


@pytest.fixture
def read(tmp_path):
    """Give a file's requests by id, and its errors without the path."""

    def read(content):
        path, errors = tmp_path / "stdin", []
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        cases = {case.id: case.request for case in read_requests(path, "r", errors.append)}
        return cases, [str(error).removeprefix(f"{path}:") for error in errors]

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_request_however_it_is_saved(read, form):
    text = FORMS[form]
    for content in (
        text,
        "\ufeff" + f"\n\n{text}\n\n".replace("\n", "\r\n"),
        text.encode("utf-16"),
        f'curl fails with:\n\n```text\n{text}\n```\n\nIt says\n\n```json\n{{"error": 1}}\n```\n',
        "1. Send this\n\n" + textwrap.indent(f"~~~\n{text}\n~~~", "   "),
    ):
        assert read(content) == ({"r": BODY}, [])


ONE, TWO, THREE = map(numbered, (1, 2, 3))


@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n\n  \n{TWO}\n",
        f"{ONE}\n  {TWO}",
        f"{ONE}\n\ufeff{TWO}",
        f"{ONE}{TWO}",
        f"{ONE},\n{TWO},\n",
        f"[{ONE}, {TWO}]",
        f"[\n{ONE},\n{TWO}\n]",
        f"[{ONE}]\n[{TWO}]",
        "\n".join(json.dumps(json.loads(body), indent=2) for body in (ONE, TWO)),
        f"{CURL} -d '{ONE}' ;\n{CURL} -d '{TWO}'",
        f"{CURL} -d '{ONE}' && {CURL} -d '{TWO}'",
        f"{CURL} -d @- <<A\n{ONE}\nA\n{CURL} -d @- <<A\n{TWO}\nA",
        f"{json.loads(ONE)}\n{json.loads(TWO)}",
        f"bodies = [{ONE}, {TWO}]",
        "messages: []\nseed: 1\n---\nmessages: []\nseed: 2",
        "- messages: []\n  seed: 1\n- messages: []\n  seed: 2",
        f"```\n{ONE}\n```\nand\n```sh\n{CURL} -d '{TWO}'\n```",
    ],
)
def test_several_requests_are_numbered(read, text):
    assert read(text) == ({"r/1": ONE, "r/2": TWO}, [])


@pytest.mark.parametrize(
    "bad",
    [
        b"oops",
        b"[INFO] up",
        b"42",
        b'"text"',
        b"[]",
        b"{}",
        b"gone\x00",
        b"{'messages': []}",
        b'{"messages": ["\xe9"]}',
        b'{"messages": [], "n": NaN}',
        b'{"messages": [], "n": 1, "n": 2}',
    ],
)
@pytest.mark.parametrize("position", range(3))
def test_a_bad_line_keeps_its_number_and_spoils_nothing_else(read, bad, position):
    lines = [body.encode() for body in (ONE, TWO, THREE)]
    lines[position] = bad
    cases, errors = read(b"\n\n".join(lines))
    assert cases == {f"r/{n}": numbered(n) for n in (1, 2, 3) if n != position + 1}
    assert [error.split(":")[0] for error in errors] == [str(2 * position + 1)]


def test_a_log_survives_a_line_cut_at_any_character(read):
    for cut in range(1, len(BODY)):
        for piece in (BODY[:cut], BODY[cut:]):
            if piece.lstrip().startswith("[{"):
                continue  # An array is numbered by its elements.
            cases, errors = read(f"{piece}\n{TWO}\n{piece}\n{numbered(4)}\n")
            assert cases == {"r/2": TWO, "r/4": numbered(4)}, piece
            assert [error.split(":")[0] for error in errors] == ["1", "3"], piece


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (f'[\n{ONE},\n{{"messages": [],}},\n{THREE}\n]', "3: broken JSON"),
        (f"[\n{ONE},\nnull,\n{THREE}\n]", "3: not a chat request"),
        (f'{ONE}\n{{\n  "messages": [\n{THREE}', "3: broken JSON"),
        (f"{CURL} -d '{ONE}'\n{CURL} -d '{{\n{CURL} -d '{THREE}'", "2: a quote is never closed"),
        (f"{json.loads(ONE)}\n{{'messages': [\n{json.loads(THREE)}", "2: broken Python"),
        (f"- {ONE}\n- {{messages: !x []}}\n- {THREE}", "2: the tag"),
        (f"```\n{ONE}\n```\n```\nmessages: [\n```\n```\n{THREE}\n```", "6: bad YAML"),
    ],
)
def test_a_bad_entry_of_any_form_spoils_nothing_else(read, text, error):
    cases, errors = read(text)
    assert cases == {"r/1": ONE, "r/3": THREE}
    assert [found[: len(error)] for found in errors] == [error]


@pytest.mark.parametrize("broken", ['{"messages": [}', '{"messages": []', '{"messages": []}, "n": 1}'])
def test_an_array_says_where_it_stopped_being_read(read, broken):
    cases, errors = read(f"[\n{ONE},\n{broken},\n{THREE}\n]")
    assert cases == {"r/1": ONE}
    assert errors[-1].startswith("3: ")
    assert "the rest of the array was not read" in errors[-1]


def test_a_cut_off_array_is_reported(read):
    assert read(f"[\n{ONE},\n") == ({"r/1": ONE}, ["2: broken JSON: the array must end here, with one `]`"])


LOGGED = '{"timestamp": "2027-01-02T10:00:00", "event": "request.received.openai", "obj": ' + ONE + "}"


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", None, "no request"),
        ("\ufeff \n\n", None, "no request"),
        (f"\x1b[32m{CURL}\x1b[0m -d '{ONE}'", 1, "colour codes"),
        ("[]", 1, "no request"),
        ("Dear team,\nit broke.", 1, "expected JSON, a curl command"),
        (b"messages:\n- content: caf\xe9", 2, "not UTF-8"),
        (b'{\n"messages": [\n"caf\xe9"]}', 3, "not UTF-8"),
        ('{"prompt": "hi"}\n{"prompt": "ho"}', 1, "`messages` key"),
        ('[{"role": "user", "content": "hi"}]', 1, "a message, not a request"),
        (f'{{"body": {ONE}, "request": {TWO}}}', 1, "keep one"),
        ("# mine\ndefine:\n  a: !text $b\ncases:\n  a:\n    request: {messages: []}", 2, "--case-path"),
        ('{"cases": {}}', 1, "--case-path"),
        # Each of these is valid Python or YAML.
        (PRETTY.replace("-1e0", "-1e0,"), 7, "broken JSON.*remove the comma"),
        (PRETTY.replace("1.00", "tru"), 6, "broken JSON"),
        (PRETTY.replace('"m"', '"m" "n"'), 2, "broken JSON"),
        (PRETTY.replace('"top_p"', "top_p"), 6, "broken JSON.*quote the key"),
        ('{"stream": true,\n"messages": [], "x": None}', 2, "broken JSON.*Python's spelling"),
        (PRETTY.replace('"m"', "\u201cm\u201d"), 2, "curly quotes"),
        (PRETTY.replace("  ],", "  ]},"), 6, "broken JSON"),
        (PRETTY.replace("1.00", "NaN"), 6, "NaN"),
        (PRETTY.replace('"role"', '"content"'), 4, "'content' appears twice"),
        (PRETTY[:-1], 7, "ends before"),
        (f"text\n\n```\n{PRETTY.replace('1.00', '')}\n```", 9, "broken JSON"),
        (f"{CURL} \\\n -d '{{\n\"messages\": [,]\n}}'", 3, "broken JSON"),
        (f"{CURL} \\\n -d $'{{\\n\\n\\n,}}'", 2, "broken JSON"),
        (f"{CURL} \\\n -d @secret.json", 2, "give that file itself"),
        (f"cat body | {CURL} -d @-", 1, "give that file itself"),
        (CURL, 1, "no body"),
        (f"{CURL} -d '{ONE}' -d '{TWO}'", 1, "second body"),
        (f"{CURL} -d '{BODY}'", 1, "apostrophe"),
        (f'{CURL} -d "$BODY"', 1, "shell variable"),
        (f'{CURL} -d \'{{\n"messages": ["\'"`id`"\'"]}}\'', 2, "shell variable"),
        (f"{CURL} -d @- <<EOF\n{PRETTY}\nEOF", 5, "shell variable"),
        (f"{CURL} -d @- <<'EOF'\n{PRETTY}", 2, "never closed"),
        (f"B='{ONE}'\n{CURL} -d \"$B\"", 1, "shell variables"),
        ('curl secret ^\n -d "{\\"messages\\": [\\"%TEXT%\\"]}"', 2, "shell variable"),
        (r'curl ^"secret^" --data-raw ^"^{^\^"messages^\^":^[^\^"caf^ ^\^"^]^}^"', 1, r"cURL \(bash\)"),
        ("{'messages': [],\n'stream': true}", 2, "write `True`"),
        ("{'messages': [],\n'model': MODEL}", 2, "never run"),
        ("{'messages': [],\n**extra}", 2, "never run"),
        ("{'messages': [], 'messages': []}", 1, "appears twice"),
        ("p = {'messages': []}\np['tools'] = []", 2, "never run"),
        ("p = {'messages': [\n}", 2, "broken Python"),
        ("up\n[2027-01-02 10:00:00] Receive OpenAI: obj={'messages': []}", 2, "lost the client's key order"),
        ("[2027-01-02 10:00:00] Receive: obj=GenerateReqInput(rid='a')", 1, "SGLang's own request log"),
        (f"[2027-01-02 10:00:00] {LOGGED}", 1, "SGLang's own request log"),
        (f"{LOGGED}\n{LOGGED}", 1, "SGLang's own request log"),
    ],
)
def test_unreadable_input_gets_its_line_and_cause(read, tmp_path, content, line, cause):
    with pytest.raises(InputError) as raised:
        read(content)
    where, _, message = str(raised.value).partition(": ")
    assert where == f"{tmp_path / 'stdin'}{f':{line}' if line else ''}"
    assert "secret" not in message
    raised.match(cause)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        list(read_requests(tmp_path / "absent", "r", print))


@pytest.mark.parametrize(
    "template",
    [
        "{{'messages': [open('{}', 'w')]}}",
        'curl u -d "$(touch {})"',
        "messages: !!python/object/apply:os.mkdir ['{}']",
    ],
)
def test_nothing_is_executed(read, tmp_path, template):
    with pytest.raises(InputError):
        read(template.format(tmp_path / "ran"))
    assert not (tmp_path / "ran").exists()


def test_a_message_may_quote_other_forms(read):
    quoted = f"```\n{CURL} -d '{ONE}'\n```\np = {TWO}\n[10:00] Receive OpenAI: obj={{}}\n"
    expected = {"r": json.dumps({"messages": [quoted]})}, []
    assert read(json.dumps({"messages": [quoted]})) == expected
    assert read(f"messages:\n- |\n{textwrap.indent(quoted, '  ')}") == expected
    assert read(f'{{"messages": ["""{quoted}"""]}}') == expected


def test_chromiums_copy_for_cmd_gives_what_the_browser_sent(read):
    copied = (
        'curl --url ^"http://secret.invalid/^" ^\n  -H ^"accept: */*^" ^\n  --data-raw '
        r'^"^{^\^"messages^\^":^[^\^"a^\^\n^\^\^\^"b^\^\^\^" 5^%^x ^^ ^& it' + "'" + r's^\^"^]^}^"'
    )
    body = r"""{"messages": ["a\n\"b\" 5%x ^ & it's"]}"""
    assert read(f"{copied} &\r\n{copied}") == ({"r/1": body, "r/2": body}, [])


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "word",
    [
        r"""'a'\''b'"c"\ d""",
        r'''"\\\\ \$x \`y\` \\n \n $ 5"''',
        r"$'\xc3\xa9 \303\251 \x41\u41 \\n \' \/'",
        'a\\\nb"c\\\nd"#e',
    ],
)
def test_quoting_is_undone_as_bash_undoes_it(read, word):
    body = f"""'{{"messages": ["'{word}'"]}}'"""
    sent = subprocess.run(["bash", "-c", f"printf %s {body}"], capture_output=True, check=True).stdout
    assert json.loads(read(f"curl u -d {body}")[0]["r"]) == json.loads(sent)


def test_a_surrogate_pair_in_ansi_quotes_is_one_character(read):
    assert read(r"""curl u -d $'{"messages": ["\ud83d\ude00"]}'""")[0] == {"r": '{"messages": ["😀"]}'}


def test_python_values_that_json_spells_otherwise(read):
    cases, _ = read("{'messages': [1_000, .5, 0x10, +2., None, True], 'logit_bias': {7: -100}}")
    assert cases == {"r": '{"messages": [1000, 0.5, 16, 2.0, null, true], "logit_bias": {"7": -100}}'}


SPELLINGS = {
    "json": lambda body: body,
    "array": lambda body: f"[{body}]",
    "curl": lambda body: f"{CURL} -d {shlex.quote(body)}",
    "python": lambda body: f"payload = {body}",
    "yaml": lambda body: f"---\n{body}",
}


@pytest.mark.parametrize("form", SPELLINGS)
def test_limits(read, form):
    def nested(depth):
        return '{"messages": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    spell = SPELLINGS[form]
    assert read(spell(nested(limits.NESTING))) == ({"r": nested(limits.NESTING)}, [])
    for depth in (limits.NESTING + 1, 50_000):
        with pytest.raises(InputError, match=r"nested more than 100 levels|maximum nesting depth"):
            read(spell(nested(depth)))
    with pytest.raises(InputError, match="larger than 16 MiB"):
        read(spell(f'{{"messages": ["{"a" * limits.REQUEST_BYTES}"]}}'))


@pytest.mark.parametrize(
    ("start", "piece", "count", "cause"),
    [
        ("curl -d ", "a ", 100_001, "more than 200,000 pieces"),
        ("p = [", "1,", 500_001, "too large for a Python literal"),
        ("[", " " * 2**20, 65, "save many requests as JSON Lines"),
        ("messages: ", " " * 2**20, 65, "save many requests as JSON Lines"),
    ],
    ids=["curl", "python", "array", "yaml"],
)
def test_text_that_is_read_whole_has_a_limit(read, start, piece, count, cause):
    with pytest.raises(InputError, match=cause):
        read(start + piece * count + "\n")


def test_a_log_is_never_held_whole(tmp_path):
    path = tmp_path / "log"
    path.write_text(f'{{"messages": ["{"a" * 50_000}"]}}\n' * 800)
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_requests(path, "r", pytest.fail))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 800
    assert peak < path.stat().st_size / 3


def _objects(values):
    pairs = st.dictionaries(STRINGS, values, max_size=4)
    return pairs.map(lambda found: "{\0" + ",\1".join(f"{k}: {v}" for k, v in found.items()) + "\0}")


STRINGS = st.text("ab'\"\\$`#{}[],: \né😀", max_size=6).map(lambda text: json.dumps(text, ensure_ascii=False))
NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,3})?", fullmatch=True)
# \0 and \1 mark where a line may break; \1 is a space where it does not.
VALUES = st.recursive(
    STRINGS | NUMBERS,
    lambda values: _objects(values) | st.lists(values, max_size=3).map(lambda v: "[\0" + ",\1".join(v) + "]"),
    max_leaves=8,
)


def test_reading_keeps_key_order_and_number_spelling(read):
    @settings(derandomize=True, database=None, deadline=None, max_examples=100)
    @given(_objects(VALUES), st.sampled_from(["", "\n", "\n  "]))
    def check(value, line_break):
        marked = f'{{"z": {value},\1"messages": [],\1"a": 1.0}}'
        body = marked.replace("\0", "").replace("\1", " ")
        written = marked.replace("\0", line_break).replace("\1", line_break)
        for spell in SPELLINGS.values():
            assert read(spell(written)) == ({"r": body}, [])
        assert read(f"{written}\n{body}\n{written}") == (dict.fromkeys(["r/1", "r/2", "r/3"], body), [])

    check()


@pytest.mark.parametrize("form", ["json", "array", "curl", "python"])
def test_only_newlines_end_a_line(read, form):
    body = '{"messages": ["a\u2028b\u2029c\x85d"], "n": 1.0}'
    assert read(f"{SPELLINGS[form](body)}\n" * 2) == ({"r/1": body, "r/2": body}, [])
