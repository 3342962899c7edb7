# shellcheck shell=bash
# Installs what Heddle needs on Debian or Ubuntu. ./dev sources this from the project's root.

install_packages() {
  local missing=() package
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the equivalents of these are here: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ make cmake ninja-build ccache pkg-config python3 gdb \
    libboost-fiber-dev libboost-context-dev librapidcheck-dev libgtest-dev libgmock-dev \
    libbenchmark-dev nlohmann-json3-dev libcli11-dev libfmt-dev libdw-dev libelf-dev libzstd-dev \
    liblz4-dev libopenblas-dev libkissfft-dev
}

# The tests of the HTML page, of mpirun, of Catch2 and of doctest skip themselves without these.
# Ubuntu has Chromium only as a snap, which cannot read the tests' files.
install_test_tools() {
  install_packages git openmpi-bin catch2 doctest-dev
  if grep -qs '^ID=debian' /etc/os-release; then install_packages chromium; fi
}

# For the tests of programs that are built with CUDA 12, whose nvcc only conda-forge packages.
install_cuda12() {
  [[ -n ${CUDA12:-} || -x build/cuda12/bin/nvcc ]] && return
  command -v micromamba >/dev/null || return 0
  echo "Installing CUDA 12's compiler into build/cuda12" >&2
  micromamba create -qy -p "$PWD/build/cuda12" -c conda-forge cuda-nvcc-impl=12.9 cuda-cudart-dev=12.9 >&2
}

# Runs pip from a virtual environment under build/.
own_pip() {
  if [[ ! -x build/venv/bin/pip ]]; then
    install_packages python3-venv
    python3 -m venv build/venv >&2
  fi
  build/venv/bin/pip --disable-pip-version-check "$@" >&2
}

install_lint_tools() {
  install_packages clang-format clang-tidy shellcheck
  [[ -x build/venv/bin/ruff && -x build/venv/bin/mypy ]] ||
    own_pip install -q ruff==0.6.9 mypy==1.11.2
}

# What the benchmarks compare with. MXNet 1.9.1 needs an old NumPy, and so its own environment.
install_peers() {
  install_packages relacy-dev time python3-venv libquadmath0
  build/mxnet/bin/python -c 'import mxnet' 2>/dev/null && return
  python3 -m venv build/mxnet
  build/mxnet/bin/pip --disable-pip-version-check install -q mxnet==1.9.1 numpy==1.23.5
}

is_whole_toolkit() {
  local header
  "$1/bin/nvcc" --version 2>/dev/null | grep -q 'release 13\.' &&
    for header in cublas_v2.h cudnn.h cufft.h curand.h nccl.h nvrtc.h nvJitLink.h; do
      [[ -e $1/include/$header || -e /usr/include/$header ||
        -e /usr/include/x86_64-linux-gnu/$header ]] || return
    done
}

# NVIDIA's own Python packages hold all that we need of CUDA 13, cuDNN 9 and NCCL, in about 2 GB.
install_toolkit() {
  local packages=$PWD/build/cuda-packages library
  echo "Installing CUDA 13, cuDNN 9 and NCCL into build/cuda" >&2
  own_pip install -q --no-deps --upgrade --target "$packages" \
    nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88 \
    nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-cuda-culibos==13.0.85 \
    nvidia-nvtx==13.0.85 nvidia-cublas==13.1.0.3 nvidia-cudnn-cu13==9.19.0.56 \
    nvidia-cufft==12.0.0.61 nvidia-curand==10.4.0.35 nvidia-nccl-cu13==2.28.9 \
    nvidia-cuda-nvrtc==13.0.88 nvidia-nvjitlink==13.0.88 || return
  rm -rf build/cuda
  mv "$packages/nvidia/cu13" build/cuda
  mv "$packages"/nvidia/{cudnn,nccl}/include/*.h build/cuda/include/
  mv "$packages"/nvidia/{cudnn,nccl}/lib/*.so.* build/cuda/lib/
  rm -rf "$packages"
  chmod +x build/cuda/bin/* build/cuda/nvvm/bin/*
  ln -s lib build/cuda/lib64
  for library in build/cuda/lib/*.so.*; do
    ln -sf "${library##*/}" "${library%.so.*}.so"
  done
}

# Prints the folder of a CUDA 13 toolkit with those libraries. HEDDLE_OWN_CUDA=1 passes over the
# machine's own.
find_or_install_toolkit() {
  local candidates=("$PWD/build/cuda") folder nvcc
  if [[ -z ${HEDDLE_OWN_CUDA:-} ]]; then
    nvcc=$(command -v nvcc) && candidates+=("$(dirname "$(dirname "$(readlink -f "$nvcc")")")")
    candidates+=("${CUDA_HOME:-/usr/local/cuda}" /usr/local/cuda)
  fi
  for folder in "${candidates[@]}"; do
    is_whole_toolkit "$folder" && echo "$folder" && return
  done
  install_toolkit && echo "$PWD/build/cuda"
}
