#!/usr/bin/env bash
# Fills a folder with the Arm libraries that `make test-arm` links and runs: arm-root.sh FOLDER PYTHON
set -euo pipefail
root=$1 python=$2
libraries=$root/usr/lib/aarch64-linux-gnu

"$(dirname "$0")/debian.sh" arm64 "$root" \
  lib{c6,curl4-openssl,fmt,gtest,isal,onnx,pcre2,protobuf,rapidcheck,ssl,yaml-cpp,zip}-dev
# ONNX's CMake file names the host's /usr.
sed -i '\#"/usr#d' "$libraries/cmake/ONNX/ONNXConfig.cmake"

# Debian's ONNX Runtime is older than the one that we ship.
version=$(sed -n 's/.*onnxruntime-cpp=\([0-9.]*\).*/\1/p' "$(dirname "$0")/../environment.yml")
"$python" -m pip install --quiet --no-deps --no-compile --root-user-action ignore --only-binary :all: \
  --platform manylinux_2_28_aarch64 --target "$root/wheel" "onnxruntime==$version"
mv "$root/wheel/onnxruntime/capi/libonnxruntime.so.$version" "$libraries/libonnxruntime.so.1"
ln -s libonnxruntime.so.1 "$libraries/libonnxruntime.so"
rm -r "$root/wheel"
