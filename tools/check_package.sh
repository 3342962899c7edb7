#!/usr/bin/env bash
# Tries the packages as a new user would, in a folder outside the checkout whose name is awkward.
# `./dev check-package` makes them and runs this. With --fetched it also builds the example that
# fetches Heddle, which takes minutes; otherwise that is only configured.
set -euo pipefail

checkout=$PWD
nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' build/CMakeCache.txt)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/un été"
cd "$scratch/un été"
export XDG_STATE_HOME=$scratch/state CMAKE_GENERATOR=Ninja
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_oob_tcp_if_include=lo

echo "The tarball, and the Debian package's files"
tar -xf "$checkout"/build/packages/heddle-*.tar.gz
mv heddle-* prefix
dpkg-deb --extract "$checkout"/build/packages/heddle_*.deb deb
diff --recursive --no-dereference prefix deb/usr
if grep -rIlF "$checkout/" prefix; then
  echo "These installed files name the checkout." >&2
  exit 1
fi
PATH=$PWD/prefix/bin:$(dirname "$nvcc"):$PATH

echo "The examples"
cp -r prefix/share/doc/heddle/examples .
examples/ci/check.sh examples

echo "The commands in the docs"
python3 "$checkout/tools/check_docs.py" prefix/share/doc/heddle build/googletest/counter_test

commit=$(git -C "$checkout" rev-parse HEAD 2>/dev/null) || exit 0
echo "FetchContent"
cmake -S examples/fetched -B fetched -DHEDDLE_URL="file://$checkout" -DHEDDLE_COMMIT="$commit"
if [[ ${1:-} == --fetched ]]; then
  cmake --build fetched --parallel "$(nproc)"
  ctest --test-dir fetched --no-tests=error --output-on-failure
fi
