#!/usr/bin/env bash
# Runs a tuner that was built here on another machine's GPU: tune.sh HOST TUNER RECORDS [OPTION...]
# shellcheck disable=SC2029 # the commands are put together on this side
set -euo pipefail
host=$1 tuner=$2 records=$3
shift 3

runtime=$(ldd "$tuner" | sed -n 's/.*libcudart.* => \(.*\) (0x.*/\1/p')
here=$(mktemp -d)
trap 'rm -r "$here"' EXIT
mkdir -p "$(dirname "$records")"
touch "$records"
cp "$records" "$here/sent.jsonl"
there=$(ssh "$host" mktemp -d)
ssh "$host" "cat > $there/tuner && chmod +x $there/tuner" <"$tuner"
[ -z "$runtime" ] || ssh "$host" "cat > $there/${runtime##*/}" <"$runtime"
ssh "$host" "cat > $there/records.jsonl" <"$here/sent.jsonl"

status=0
ssh "$host" "cd $there && LD_LIBRARY_PATH=. ./tuner tune --records records.jsonl ${*@Q}" || status=$?
ssh "$host" "cat $there/records.jsonl" >"$here/fetched.jsonl"

# Other runs may have added to the records meanwhile, so the file is never replaced with the fetched one.
if command -v warptune >/dev/null; then
  warptune merge "$here/fetched.jsonl" --output "$records"
else
  # The new lines go in one write. One that the end of the tuner has cut short stays out.
  if [ -n "$(tail -c 1 "$records")" ]; then echo; fi >"$here/new.jsonl"
  head -n "$(wc -l <"$here/fetched.jsonl")" "$here/fetched.jsonl" |
    awk 'FILENAME == ARGV[1] { sent[$0]; next } !($0 in sent)' "$here/sent.jsonl" - >>"$here/new.jsonl"
  [ ! -s "$here/new.jsonl" ] || dd if="$here/new.jsonl" bs="$(wc -c <"$here/new.jsonl")" status=none >>"$records"
fi
ssh "$host" "rm -r $there"
exit "$status"
