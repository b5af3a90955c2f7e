#!/usr/bin/env bash
# Tunes in a Slurm array, and then merges and confirms in one more job: tune.sh TUNER RECORDS HEADER [OPTION...]
# SHARDS is the number of tasks. Run it again to resume. sbatch takes the rest from variables such as SBATCH_GRES.
set -euo pipefail
tuner=$1 records=$2 header=$3 shards=${SHARDS:-4}
shift 3

array=$(sbatch --parsable --array="1-$shards" /dev/stdin "$tuner" "$records" "$shards" "$@" <<'JOB'
#!/bin/sh -e
tuner=$1 records=$2 shards=$3 part=$2.part$SLURM_ARRAY_TASK_ID
shift 3
if [ -e "$records" ]; then warptune merge "$records" --output "$part"; fi
"$tuner" tune --records "$part" --shard "$SLURM_ARRAY_TASK_ID/$shards" "$@"
JOB
)

sbatch --wait --dependency="afterany:${array%;*}" /dev/stdin "$tuner" "$records" "$header" "$@" <<'JOB'
#!/bin/sh -e
tuner=$1 records=$2 header=$3
shift 3
warptune merge "$records".part* --output "$records"
rm "$records".part*
"$tuner" tune --records "$records" --header "$header" --confirm-only "$@"
JOB
