#!/usr/bin/env bash
# Checks the format and lints all code, tests too. `./dev lint` installs the tools and runs this.
set -euo pipefail

sources() {
  git ls-files -z --cached --others --exclude-standard -- "$@"
}

echo "clang-format"
sources '*.cpp' '*.hpp' '*.cu' '*.cuh' '*.h' '*.c' | xargs -0 clang-format --dry-run --Werror

echo "shellcheck"
sources '*.sh' dev .ci/run | xargs -0 shellcheck --external-sources

echo "ruff and mypy"
sources '*.py' | xargs -0 -r build/venv/bin/ruff check --quiet --no-cache
sources '*.py' | xargs -0 -r build/venv/bin/mypy --cache-dir build/mypy --ignore-missing-imports \
  --disallow-untyped-defs --explicit-package-bases

echo "arrows"
python3 tools/check_arrows.py

# clang cannot parse CUDA 13's .cu files; nvcc compiles those with warnings as errors.
echo "clang-tidy"
python3 tools/tidy.py build
