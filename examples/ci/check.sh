#!/usr/bin/env bash
# Builds a CMake project that calls heddle_add_test, runs those tests, and leaves a JUnit report in
# build/. It needs no GPU, and any CI service can run it.
set -euo pipefail

cmake -S "${1:-.}" -B build
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --label-regex heddle --no-tests=error --output-on-failure \
  --output-junit heddle.xml
