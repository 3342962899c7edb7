#!/usr/bin/env bash
# Finds MXNet's issue 14522 in Heddle's own runtime, replays it, and shows the cure. Needs no GPU.
set -euo pipefail

PATH=$PWD/build/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# show STATUS COMMAND...: prints a command, runs it, and requires that exit status.
show() {
  local expected=$1 status=0
  shift
  printf '\n$ %s\n' "$*"
  "$@" || status=$?
  ((status == expected)) || {
    echo "The demo expected status $expected and got $status." >&2
    exit 1
  }
}

workload=(heddle-workloads custom-op --size full --batch 100)

echo "1. Find. A user-defined operator needs 16.8 GB on a 14 GiB card, and hangs."
show 1 heddle check --device-memory 14GiB --save-replay "$scratch/hang.json" -- \
  "${workload[@]}" --defect skip-completion

printf '\n2. Replay. A new process takes the same steps to the same trace hash.\n'
show 1 heddle replay "$scratch/hang.json" | grep -E '^\$|^deadlock|trace hash|^fail'

printf '\n3. Cure. Without the defect the error reaches the caller, on every schedule tried.\n'
show 0 heddle run --device-memory 14GiB -- "${workload[@]}"
show 0 heddle check --device-memory 14GiB --runs 100 -- "${workload[@]}"
