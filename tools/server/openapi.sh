#!/usr/bin/env bash
# Holds the server to its OpenAPI document, with the models of the shared cases. It needs
# `pip install schemathesis`, and passes its arguments on to that, such as `--max-examples 500`.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
cd "$scratch"

export ROWMATCH_TOKEN=$RANDOM$RANDOM$RANDOM
coproc { exec "${ROWMATCH:-$root/target/debug/rowmatch}" serve "$root/tests/cases" --port 0 --audit audit.jsonl; }
server=$COPROC_PID
trap 'kill "$server"; rm -r "$scratch"' EXIT
read -r address <&"${COPROC[0]}"

schemathesis --config-file "$root/tools/server/schemathesis.toml" run "$address/openapi.json" \
    --header "Authorization: Bearer $ROWMATCH_TOKEN" "$@"
