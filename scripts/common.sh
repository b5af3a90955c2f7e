# shellcheck shell=bash
# Shared by the scripts: moves to the project's root, installs what is missing, and configures build/.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2
jobs=$(nproc)
libraries=(nlohmann-json3-dev:nlohmann/json.hpp libcxxopts-dev:cxxopts.hpp libfmt-dev:fmt/format.h)

# install_missing PACKAGE:FILE... installs each Debian package whose command or header is absent.
install_missing() {
  local each missing=() sudo=()
  for each in "$@"; do
    command -v "${each#*:}" >/dev/null || [ -e "/usr/include/${each#*:}" ] || [ -e "/usr/local/include/${each#*:}" ] ||
      missing+=("${each%%:*}")
  done
  [ ${#missing[@]} -eq 0 ] && return
  if ! command -v apt-get >/dev/null; then
    echo "Install these, or what your system calls them: ${missing[*]}" >&2
    exit 2
  fi
  [ "$(id -u)" -eq 0 ] || sudo=(sudo)
  # Two scripts may get here at once, and apt would refuse the second.
  flock scripts/common.sh "${sudo[@]}" apt-get update -qq
  flock scripts/common.sh "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure [OPTION...]
configure() {
  install_missing g++:g++ cmake:cmake ninja-build:ninja "${libraries[@]}" libjs-chart.js:../share/javascript/chart.js
  cmake -S . -B build -G Ninja --log-level=WARNING "$@"
}

# The linters, and what drives the tests in a browser, go into build/venv.
install_python_tools() {
  local wanted=(ruff==0.14.0 mypy==1.18.2 pytest==9.2.0 playwright==1.66.1)
  [ "$(cat build/venv/installed 2>/dev/null)" = "${wanted[*]}" ] && return
  python3 -c 'import ensurepip' 2>/dev/null || install_missing python3-venv:python3-venv
  python3 -m venv build/venv
  build/venv/bin/pip install -q "${wanted[@]}"
  echo "${wanted[*]}" >build/venv/installed
}

# install_rmm puts two releases of RMM into build/rmm, for the tests of the pool's resource and as a peer in benchmarks.
install_rmm() {
  local each folder
  for each in 25.10:0.1.19 26.10:0.3.0; do
    folder=build/rmm/${each%:*}
    [ -e "$folder/installed" ] && continue
    rm -rf "$folder"
    build/venv/bin/pip install -q --no-deps --target "$folder" "librmm-cu13==${each%:*}.0" "rapids-logger==${each#*:}"
    touch "$folder/installed"
  done
}

# install_cccl puts CCCL 3.5 into build/cccl, for the test of CUB's policy selectors.
install_cccl() {
  [ -e build/cccl/installed ] && return
  rm -rf build/cccl
  build/venv/bin/pip install -q --no-deps --target build/cccl nvidia-cuda-cccl==13.3.5.0.6
  touch build/cccl/installed
}

# install_cutlass PYTHON FOLDER leaves CUTLASS's headers in FOLDER/$cutlass_headers.
cutlass_headers=cutlass_library/source/include
install_cutlass() {
  [ -d "$2/$cutlass_headers" ] || "$1" -m pip install -q --no-deps --target "$2" nvidia-cutlass==4.2.0.0
}

# Two scripts may want these at once.
install_test_libraries() {
  mkdir -p build
  (
    flock 9
    install_python_tools
    if command -v nvcc >/dev/null; then
      install_rmm
      install_cccl
    fi
  ) 9>build/install.lock
}

build() { cmake --build build --parallel "$jobs" "$@"; }

has_cuda() { grep -q '^CMAKE_CUDA_ARCHITECTURES:' build/CMakeCache.txt; }
has_gpu() { nvidia-smi -L 2>/dev/null | grep -q GPU; }
