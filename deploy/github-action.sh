#!/usr/bin/env bash
# The last step of action.yml. Its argument is the folder that holds ringtest and its python.
set -euo pipefail

arguments=(--summary "$GITHUB_STEP_SUMMARY" --junit "$OUT/junit.xml")
add() {
  while IFS= read -r line; do
    if [[ $line == *[![:space:]]* ]]; then arguments+=("$1${line%$'\r'}"); fi
  done <<<"$2"
}
add --target= "$TARGET"
add --server= "$SERVER"
add --threshold= "$THRESHOLDS"
add --var= "$VARS"
add --repeat= "$REPEAT"
add --concurrency= "$CONCURRENCY"
add --baseline= "$BASELINE"
add --config= "$CONFIG"
add --out= "$OUT"
add --label=repository= "$GITHUB_REPOSITORY"
add --label=commit= "$GITHUB_SHA"
arguments+=(--)
add "" "$SCENARIOS"

# The log quotes the agent, whose words must not be taken for workflow commands.
pause=$("$1/python" -c 'import secrets; print(secrets.token_hex(16))')
echo "::stop-commands::$pause" >&2
result=$(mktemp)
"$1/ringtest" run --json "${arguments[@]}" >"$result" &
ringtest=$!
trap 'kill -TERM "$ringtest"' INT TERM # a job that is cancelled hangs up
status=0
wait "$ringtest" || status=$?
if ((status > 128)); then wait "$ringtest" || status=$?; fi
echo "::$pause::" >&2

if [[ -s $result ]]; then
  verdict=$("$1/python" -c 'import json, sys; print(json.load(sys.stdin)["verdict"])' <"$result")
else
  verdict=error
  echo "## ringtest gave no result. The step's log says why." >>"$GITHUB_STEP_SUMMARY"
fi
rm "$result"
echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
exit "$status"
