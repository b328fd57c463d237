#!/bin/sh
set -u
usage="usage: run [--out FOLDER] [--parts PART,...] [ARGUMENT...]

Runs batchmat on this machine's GPU within RUN_SECONDS (570), and prints a summary.

  --out    gets one log and one archive, named after the parts (default: results)
  --parts  tests, bench, memcheck, racecheck, synccheck, initcheck (default: all, which share the time)

The arguments filter the tests by name, and leave bench out of the default parts.
With bench as the only part, they go to \`batchmat bench\`.
Exit code: 0 if all runs pass, 1 if one fails, 2 if one is cut short or cannot run."

here=$(cd "$(dirname "$0")" && pwd)
toolkit=${CUDA_PATH:-/usr/local/cuda}
end=$(($(date +%s) + ${RUN_SECONDS:-570}))
PATH="$PATH:$toolkit/bin"
# A test's message must be out before the program is cut short.
export BATCHMAT_BIN="$here/batchmat" RUST_TEST_NOCAPTURE=1 LC_ALL=C

# What a test or the sanitizer prints at a fault. Neither prints it just because it is stopped.
failure='FAILED$|========= +(Invalid |Uninitialized |Barrier error|Host API|(Error|ERROR): (Race|Potential)|at )'

refuse() {
    printf '%s\n\n%s\n' "$1" "$usage" >&2
    exit 1
}

say() {
    printf '%s\n' "$*" | tee -a "$log"
}

# note VERDICT NAME DETAIL
note() {
    say "$(printf '%-9s  %-34s %s' "$@")" | tee -a "$work/runs.txt"
}

# attempt NAME PERCENT COMMAND...: runs COMMAND for at most so much of the part's time left.
attempt() {
    name=$1 began=$(date +%s) text=$work/$1.txt
    seconds=$(((part_end - began) * $2 / 100))
    shift 2
    [ "$seconds" -ge 1 ] || { note "CUT SHORT" "$name" "no time was left"; return; }
    case $name in
    bench-*) output=$work/$name.csv proof='^batchmat' step='^batchmat,' steps=cases ;;
    *) output=$text proof='test result: ok' step='(^|\.\.\. )ok$' steps=ok ;;
    esac
    # In the background, so that the trap can stop it: `timeout` hides its command from Ctrl-C.
    timeout --verbose --kill-after=2 "$seconds" "$@" >>"$output" 2>>"$text" &
    running=$!
    wait "$running" 2>/dev/null
    code=$?
    stop
    # The code is not enough: 137 is a slow death or a lack of memory, and the sanitizer gives 0
    # for a program that dies before it starts CUDA.
    if [ "$code" -eq 0 ] && grep -q "$proof" "$output"; then
        verdict=passed
    elif grep -q '========= .*Device not supported' "$text"; then
        verdict="NOT RUN"
    elif grep -q 'timeout: sending signal TERM' "$text" && ! grep -Eq "$failure" "$text"; then
        verdict="CUT SHORT"
    else
        verdict=FAILED
    fi
    # The archive has all of it.
    { echo "== $name: exit code $code"; tail -c 200000 "$text"; } >>"$log"
    note "$verdict" "$name" "$(grep -Ec "$step" "$output") $steps, $(($(date +%s) - began)) s"
}

# Ends what is left of the last attempt, whose `timeout` leads a process group.
stop() {
    [ -z "$running" ] || kill -s KILL -- "-$running" 2>/dev/null
    running=
}

part_tests() {
    for program in "$here"/tests/*; do
        [ "${program##*/}" = batched ] || attempt "tests-${program##*/}" 30 "$program" "$@"
    done
    attempt tests-batched 85 "$here/tests/batched" "$@"
    # These need 9 GiB of memory.
    [ $# -gt 0 ] || attempt tests-batched-ignored 100 "$here/tests/batched" --ignored
}

# The folders that hold cuBLAS: the toolkit's, then those of the nvidia-cublas wheel.
cublas_folders() {
    { echo "$toolkit"; python3 -c 'import sys; print(*sys.path, sep="\n")'; } 2>/dev/null |
        while read -r root; do
            for folder in "$root/lib64" "$root"/nvidia/*/lib; do
                [ -n "$root" ] && ls "$folder"/libcublas.so* >/dev/null 2>&1 && printf ':%s' "$folder"
            done
        done
}

# bench NAME PERCENT ARGUMENT...
bench() {
    name=bench-$1 percent=$2
    shift 2
    attempt "$name" "$percent" env "LD_LIBRARY_PATH=${libraries#:}" \
        "$BATCHMAT_BIN" bench --backend cuda --csv --plots "$work/plots" "$@"
}

part_bench() {
    libraries=${LD_LIBRARY_PATH:-}$(cublas_folders)
    if [ "$parts" = bench ] && [ $# -gt 0 ]; then
        bench chosen 100 "$@"
        return
    fi
    bench latency 20 --operations --counts 1,1024 --sizes 3,8,32
    bench operations-f32 45 --operations --dtypes f32 --working-set 256MiB
    bench operations-f64 75 --operations --dtypes f64 --working-set 256MiB
    bench strategies 100 --all-strategies --working-set 1GiB
}

# sanitize NAME PROGRAM ARGUMENT...: takes an equal share of the time with the $runs that are left.
sanitize() {
    name=$tool-$1 percent=$((100 / runs)) runs=$((runs - 1))
    shift
    # Some tests never start CUDA, and some make driver calls fail on purpose.
    attempt "$name" "$percent" compute-sanitizer --tool "$tool" --error-exitcode 1 --print-limit 20 \
        --target-processes all --require-cuda-init no --report-api-errors no "$@"
}

part_sanitizer() {
    command -v compute-sanitizer >/dev/null ||
        { note "$absent" "$tool" "compute-sanitizer is not installed"; return; }
    # `command` has no kernels of its own, and it limits and measures the processes that it starts.
    programs=$(ls "$here/tests" | grep -Evx 'batched|command')
    # The large program goes last and by module, so that a slow module cannot starve the others.
    names=$("$here/tests/batched" --list "$@" | sed -n 's/: test$//p')
    modules=$(echo "$names" | cut -d: -f1 | uniq)
    runs=$(echo $programs $modules | wc -w)
    for program in $programs; do
        sanitize "$program" "$here/tests/$program" "$@"
    done
    for module in $modules; do
        sanitize "batched-$module" "$here/tests/batched" --exact $(echo "$names" | grep -E "^$module(::|$)")
    done
}

weight() {
    case $1 in
    tests) echo 4 ;;
    bench) echo 6 ;;
    memcheck) echo 2 ;;
    racecheck | synccheck | initcheck) echo 1 ;;
    *) return 1 ;;
    esac
}

finish() {
    {
        echo "== Summary"
        cat "$work/hardware.txt"
        cat "$work"/*.csv 2>/dev/null | awk -f "$here/summary.awk"
        echo
        if cat "$work"/*.csv 2>/dev/null | grep -q '^batchmat,' && ! grep -q '^cublas-' "$work"/*.csv; then
            echo "!!! cuBLAS IS MISSING FROM THESE FIGURES. Install the CUDA toolkit or the nvidia-cublas wheel."
        fi
        cat "$work"/bench-*.txt 2>/dev/null | grep -Ei '^(warning|error)' | sort -u | head -n 8
        grep -v '^passed' "$work/runs.txt"
        echo "$(grep -c '^passed' "$work/runs.txt") of $(grep -c . "$work/runs.txt") runs passed."
    } >"$work/summary.txt"
    tee -a "$log" <"$work/summary.txt"
    status=0
    grep -Eq '^(CUT SHORT|NOT RUN)' "$work/runs.txt" && status=2
    grep -q '^FAILED' "$work/runs.txt" && status=1
    tar -czf "$stem.tar.gz" -C "$work" . || status=1
    rm -rf "$work"
    say "The log and the archive are $stem.log and $stem.tar.gz."
    exit "$status"
}

out=results parts='' running=''
while [ $# -gt 0 ]; do
    case $1 in
    --out | --parts) [ $# -ge 2 ] || refuse "$1 needs a value" ;;
    -h | --help) echo "$usage" && exit ;;
    *) break ;;
    esac
    if [ "$1" = --out ]; then out=$2; else parts=$2; fi
    shift 2
done
# A missing sanitizer counts only if it was asked for.
label=$(echo "${parts:-all}" | tr , -) absent="NOT RUN"
if [ "$label" = all ]; then
    parts=tests,memcheck,racecheck,synccheck,initcheck absent=skipped
    [ $# -gt 0 ] || parts=tests,bench,${parts#tests,}
fi
weights=0
for part in $(echo "$parts" | tr , ' '); do
    share=$(weight "$part") || refuse "there is no part called $part"
    weights=$((weights + share))
done

mkdir -p "$out" && work=$(mktemp -d) && stem=$out/$label log=$out/$label.log || exit 1
: >"$log"
: >"$work/runs.txt"
trap 'stop; note "CUT SHORT" run interrupted; finish' INT TERM
if ! { tar -xJf "$here/programs.tar.xz" -C "$here" && "$BATCHMAT_BIN" info; } >"$work/hardware.txt" 2>&1; then
    note FAILED start "the bundle does not unpack, or its command does not start"
    finish
fi

for tool in $(echo "$parts" | tr , ' '); do
    now=$(date +%s) share=$(weight "$tool")
    part_end=$((now + (end - now) * share / weights)) weights=$((weights - share))
    case $tool in
    tests | bench) "part_$tool" "$@" ;;
    *) part_sanitizer "$@" ;;
    esac
done
finish
