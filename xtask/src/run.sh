#!/bin/sh
# Runs batchmat's tests on this machine's GPU, then its benchmark, then the tests again under
# compute-sanitizer if that is installed. The benchmark leaves its CSV and plots in ./results.
# Arguments, such as a name filter, go to every test program, and leave the benchmark out.
# It ends within RUN_SECONDS. Exit code: 0 if all runs pass, 1 if one fails, 2 if one is cut short.
set -u
here=$(cd "$(dirname "$0")" && pwd)
export BATCHMAT_BIN="$here/batchmat"
toolkit=${CUDA_PATH:-/usr/local/cuda}
PATH="$PATH:$toolkit/bin"
end=$(($(date +%s) + ${RUN_SECONDS:-570}))
failed=
unfinished=

# attempt NAME PARTS COMMAND...: runs COMMAND for at most one of PARTS parts of the time left.
attempt() {
    name=$1
    seconds=$(((end - $(date +%s)) / $2))
    shift 2
    echo "== $name" >&2
    if [ "$seconds" -lt 1 ]; then
        unfinished="$unfinished $name"
        return
    fi
    # In the background and with a trap, because `timeout` hides its command from Ctrl-C.
    timeout --kill-after=2 "$seconds" "$@" &
    trap 'kill $!; exit 130' INT TERM
    wait $!
    case $? in
    0) ;;
    124) unfinished="$unfinished $name" ;;
    *) failed="$failed $name" ;;
    esac
}

tar -xzf "$here/tests.tar.gz" -C "$here" || exit 1
"$BATCHMAT_BIN" info || exit 1

for test in "$here"/tests/*; do
    attempt "${test##*/}" 2 "$test" "$@"
done
# These need 9 GiB of memory.
[ $# -eq 0 ] && attempt batched:large 6 "$here/tests/batched" --ignored

if [ $# -eq 0 ]; then
    mkdir -p results || exit 1
    "$BATCHMAT_BIN" info >results/hardware.txt
    # The toolkit's folder is for cuBLAS. Each type has its own share of the time.
    for dtype in f32 f64; do
        attempt "bench:$dtype" 3 env "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$toolkit/lib64" \
            "$BATCHMAT_BIN" bench --backend cuda --dtypes $dtype --all-strategies \
            --csv --plots results >results/cuda-$dtype.csv
    done
    echo "The benchmark's CSV and plots are in $PWD/results."
fi

if command -v compute-sanitizer >/dev/null; then
    runs=$((4 * $(ls "$here/tests" | grep -cvx command)))
    for tool in memcheck racecheck synccheck initcheck; do
        for test in "$here"/tests/*; do
            # It has no kernels of its own, and it limits and measures the processes that it starts.
            [ "${test##*/}" = command ] && continue
            # Some tests never start CUDA, and some make driver calls fail on purpose.
            attempt "${test##*/}:$tool" $runs compute-sanitizer --tool "$tool" --error-exitcode 1 \
                --target-processes all --require-cuda-init no --report-api-errors no "$test" "$@"
            runs=$((runs - 1))
        done
    done
else
    echo "compute-sanitizer is not installed, so its checks did not run."
fi

[ -n "$unfinished" ] && echo "OUT OF TIME (raise RUN_SECONDS):$unfinished"
[ -n "$failed" ] && echo "FAILED:$failed" && exit 1
[ -n "$unfinished" ] && exit 2
echo "All runs passed."
