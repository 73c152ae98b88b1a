#!/bin/sh
# Records COMMAND in two built checkouts, in turn, and checks the second against the first.
# Leaves the profiles and reports in ./perf, and exits as `perfmill check` does.
#
# usage: perf-check.sh BASE_DIR NEW_DIR COMMAND...
set -eu
base=$1 new=$2
shift 2
out=$PWD/perf
mkdir -p "$out"
rm -f "$out"/base-*.pb.gz "$out"/new-*.pb.gz

record() { # NAME DIR COMMAND...
	name=$1 dir=$2
	shift 2
	# A benchmark that fails must not look like a verdict.
	(cd "$dir" && perf record -q --no-bpf-event -e cpu-clock -F 10000 -g \
		-o "$out/run.data" -- "$@") || exit 2
	perfmill export -o "$out/$name.pb.gz" "$out/run.data"
	rm "$out/run.data"
}

for run in $(seq "${RUNS:-5}"); do
	# Taking turns to go first cancels any drift in the machine's speed.
	if [ $((run % 2)) = 1 ]; then record "base-$run" "$base" "$@"; fi
	record "new-$run" "$new" "$@"
	if [ $((run % 2)) = 0 ]; then record "base-$run" "$base" "$@"; fi
done

set --
if [ -f perf-policy.yaml ]; then set -- --policy perf-policy.yaml; fi
perfmill check "$@" --base "$out"/base-*.pb.gz --new "$out"/new-*.pb.gz \
	-o "$out/summary.md" -o "$out/change.html" --junit "$out/junit.xml"
