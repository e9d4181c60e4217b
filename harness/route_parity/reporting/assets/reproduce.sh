#!/bin/sh
# Shows the drift with curl alone. Start the release and model that report.md names, then:
#
#   URL=http://127.0.0.1:30000 ./reproduce.sh
#
# Set OTHER_URL too where the routes use two servers, and API_KEY if a server wants one.
# Exit status: 1 if the routes differ, 0 if they do not, 2 if that could not be told.
set -u
cd "$(dirname "$0")" || exit 2
URL=${1:-${URL:-http://127.0.0.1:30000}}
OTHER_URL=${2:-${OTHER_URL:-http://127.0.0.1:30001}}
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT

post() {
    curl --silent --show-error --max-time 120 --header 'Content-Type: application/json' \
        --header 'x-sglext-return-input-ids: 1' ${API_KEY:+--header "Authorization: Bearer $API_KEY"} "$@"
}

send() {
    post "$2$3" --data-binary "@$4" --output "$work/$1.reply" --write-out '%{http_code}' >"$work/$1.status" || exit 2
}

show() {
    if [ ! -f "$work/$1.status" ]; then
        echo "$1: refuses before it sends anything: $(cat "$1.refusal.txt")"
        echo refused >"$work/$1"
        return
    fi
    status=$(cat "$work/$1.status")
    case $status in
    200) ;;
    400 | 413 | 422 | 500)
        echo "$1: HTTP $status: $(head -c 400 "$work/$1.reply")"
        echo refused >"$work/$1"
        return
        ;;
    *)
        echo "$1: HTTP $status: check the URL, the key and the model's name in wire/" >&2
        exit 2
        ;;
    esac
    count=$(grep -Eo '"(prompt_tokens|input_tokens|count)": ?[0-9]+' "$work/$1.reply" | tail -n 1 | grep -Eo '[0-9]+')
    ids=$(grep -Eo '"(prompt_token_ids|input_ids|tokens)": ?\[[0-9, ]+\]' "$work/$1.reply" | tail -n 1 | grep -Eo '\[.*')
    echo "$1: prompt_tokens $count"
    echo "prompt_tokens $count" >"$work/$1"
    if [ -n "$ids" ]; then
        echo "{\"tokens\": $ids, \"skip_special_tokens\": false}" | post "$2/v1/detokenize" --data-binary @- |
            awk '{ gsub(/\\n/, "\n"); print }' >"$work/$1.text"
        echo "$ids" | tr -d ' ' >"$work/$1.ids"
    fi
    # A server with no model behind it answers with the prompt's ids, encoded.
    grep -Eo 'prompt-ids:[^:]*' "$work/$1.reply" | head -n 1 >"$work/$1.echo"
}

# steps

if [ -f "$work/reference.text" ] && [ -f "$work/other.text" ]; then
    (cd "$work" && diff -U 1 reference.text other.text)
fi
shown=ids
if [ -s "$work/reference.echo" ] && [ -s "$work/other.echo" ]; then
    shown="echo"
fi
if ! cmp -s "$work/reference" "$work/other"; then
    echo "The routes differ."
    exit 1
elif [ ! -s "$work/reference.$shown" ] || [ ! -s "$work/other.$shown" ]; then
    echo "No difference in the counts, and this server does not show its prompts."
    exit 2
elif ! cmp -s "$work/reference.$shown" "$work/other.$shown"; then
    echo "The routes differ, at an equal count."
    exit 1
fi
echo "The routes agree."
