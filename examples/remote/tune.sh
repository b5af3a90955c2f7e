#!/usr/bin/env bash
# Runs a tuner that was built here on another machine's GPU: tune.sh HOST TUNER RECORDS [OPTION...]
# shellcheck disable=SC2029 # the commands are put together on this side
set -euo pipefail
host=$1 tuner=$2 records=$3
shift 3

runtime=$(ldd "$tuner" | sed -n 's/.*libcudart.* => \(.*\) (0x.*/\1/p')
library=$(basename "$runtime")
mkdir -p "$(dirname "$records")"
touch "$records"
there=$(ssh "$host" mktemp -d)
ssh "$host" "cat > $there/tuner && chmod +x $there/tuner" <"$tuner"
ssh "$host" "cat > $there/$library" <"$runtime"
ssh "$host" "cat > $there/records.jsonl" <"$records"

status=0
ssh "$host" "cd $there && LD_LIBRARY_PATH=. ./tuner tune --records records.jsonl ${*@Q}" || status=$?
ssh "$host" "cat $there/records.jsonl" >"$records.new"
mv "$records.new" "$records"
ssh "$host" "rm -r $there"
exit "$status"
