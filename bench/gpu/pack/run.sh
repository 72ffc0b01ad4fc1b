#!/bin/sh
# Runs Lazuli's GPU benchmark on Linux x64. It needs tar, xz, glibc 2.34 and a Vulkan driver.
#
#   sh run.sh [options]                  the benchmark; see --help
#   sh run.sh --script FILE [arguments]  any script, which may import "webgpu" and "lazuli"
set -eu

pack=$(cd "$(dirname "$0")" && pwd)
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
trap 'exit 130' HUP INT TERM

XZ_OPT=--threads=0 tar -xJf "$pack/runtime.tar.xz" --no-same-owner -C "$unpacked"
cp -R "$pack/lazuli/." "$unpacked"
export PATH="$unpacked/bin:$PATH"

# Adds a folder of ours to the search path, if the machine lacks the library.
provide() {
  PATH="$PATH:/sbin" ldconfig -p 2>/dev/null | grep -qF "$1 " ||
    export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$2"
}
provide libvulkan.so.1 "$unpacked/vulkan"
provide libEGL.so.1 "$pack/egl"
export __EGL_VENDOR_LIBRARY_DIRS="${__EGL_VENDOR_LIBRARY_DIRS:-/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d:/usr/local/nvidia/share/glvnd/egl_vendor.d}"
# Drivers are also registered in /etc, and where containers mount NVIDIA's. A loader may skip both.
export XDG_DATA_DIRS="${XDG_DATA_DIRS:-/usr/local/share:/usr/share}:/etc:/usr/local/nvidia/share"

if [ "${1:-}" = --script ]; then
  shift
  export NODE_OPTIONS="${NODE_OPTIONS:-} --import=\"$unpacked/bench/gpu/pack/resolve.mjs\""
  node "$@"
else
  # The usual folder for results would be deleted with the rest. A later --out overrides this one.
  node "$unpacked/bench/gpu/run.mjs" --out "$pack/results" "$@"
fi
