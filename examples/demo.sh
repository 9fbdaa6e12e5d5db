#!/bin/sh
# A bibliography's way through the queue, on a stack of its own that is removed at the end.
set -eu

bibliography="$(dirname "$0")/papers.bib"
python=${PYTHON:-python3}

keymill() { "$python" -m keymill "$@"; }
show() {
    printf '\n$ keymill %s\n' "$*" >&2
    keymill "$@"
}
finish() {
    trap '' HUP INT TERM
    keymill down 2>"$KEYMILL_HOME/down.log" || { cat "$KEYMILL_HOME/down.log" >&2; exit 1; }
    rm -rf "$KEYMILL_HOME"
    printf '\nThe demo has stopped its stack and removed its data.\n' >&2
}

unset KEYMILL_DATABASE_URL KEYMILL_BROKER_URL
KEYMILL_HOME=$(mktemp -d /tmp/keymill-demo-XXXXXX)
export KEYMILL_HOME
trap finish EXIT
trap 'exit 130' HUP INT TERM PIPE
# For root, the servers run under another account, which must pass through this folder.
chmod 711 "$KEYMILL_HOME"

show up --workers 2
show ingest "$bibliography" --collection demo >/dev/null
job=$(show submit demo --top 5)
results=$(show results "$job")
printf '%s\n' "$results" | awk -v RS= -v ORS='\n\n' 'NR % 5 == 1; END { printf "(every fifth of %d papers)\n", NR }'
show evaluate demo --method auto --method bibrank --method positionrank
printf '\nThese papers are invented, so the scores show the report and do not measure the methods.\n' >&2
