#!/usr/bin/env bash
# Runs unit tests under AddressSanitizer and UBSan, then fuzzes the readers of replay files, reports
# and PTX. `./dev sanitize [SECONDS]` runs this; without a time the fuzzing is short and repeatable.
set -euo pipefail

build=build/sanitized
nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' build/CMakeCache.txt)
[[ -f $build/build.ninja ]] ||
  cmake -S . -B $build -G Ninja -DHEDDLE_SANITIZE=ON -DHEDDLE_WERROR=OFF \
    -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CUDA_COMPILER="$nvcc"
# The slowest come first, so that the others run beside them.
tests=(order_test strategies_test core_test host_model_test host_detector_test device_tests
  library_model_test sanitized_runtime_test)
cmake --build $build --parallel "$(nproc)" --target "${tests[@]}" sanitized_test fuzz_files fuzz_ptx

# AddressSanitizer's fixed addresses can collide with those that a recent kernel randomises.
fixed=(setarch --addr-no-randomize)
"${fixed[@]}" true 2>/dev/null || fixed=()
# Kernels that spin or were built with -G take minutes here, and reach little other code.
HEDDLE_FUZZ_ROUNDS=30 "${fixed[@]}" $build/tests/sanitized_test --gtest_brief=1 \
  --gtest_filter='-*/debug:*.Polls*:*.Hurries*'
printf '%s\0' "${tests[@]}" |
  xargs -0 -P "$(nproc)" -I {} "${fixed[@]}" $build/tests/{} --gtest_brief=1

# The fuzzers start from real files. What they add is kept only from a run with a time.
corpus=$build/corpus
(($#)) || rm -rf $corpus
mkdir -p $corpus/files $corpus/ptx
cp $build/tests/sim/ptx/device_code/pointers.*.ptx $corpus/ptx
build/bin/heddle check --seed 1 --shard 0/2 --json $corpus/files/report.json \
  --save-replay $corpus/files/replay.json -- false >/dev/null || (($? == 1))
build/bin/heddle check --json $corpus/files/obstacle.json -- sleep infinity >/dev/null ||
  (($? == 3))

budget=(-seed=1 -runs=3000)
(($# == 0)) || budget=("-max_total_time=$1")
for reader in files ptx; do
  "${fixed[@]}" $build/bin/fuzz_$reader "${budget[@]}" -max_len=16384 -timeout=20 -verbosity=0 \
    -print_funcs=0 -print_final_stats=1 -artifact_prefix=$build/ $corpus/$reader 2>&1 |
    grep -v "# Uses: "
done
