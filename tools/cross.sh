#!/usr/bin/env bash
# Builds or tests for another system, from x86-64 Linux.
#
#   tools/cross.sh TARGET [CARGO COMMAND AND ITS ARGUMENTS]
#   tools/cross.sh aarch64-apple-darwin
#   tools/cross.sh x86_64-pc-windows-gnu test --test engines
#
# Each target needs its standard library (`rustup target add TARGET`), and these programs:
#
#   x86_64-pc-windows-gnu       mingw-w64, and to run anything Wine 8.14 or later
#   aarch64-unknown-linux-gnu   aarch64-linux-gnu-gcc, and to run anything qemu-aarch64
#   x86_64-unknown-linux-musl   cargo-zigbuild and zig
#   *-apple-darwin              the same, and to link anything Apple's SDK in SDKROOT. Nothing can be run
set -euo pipefail
cd "$(dirname "$0")/.."

target=${1:?usage: tools/cross.sh TARGET [CARGO COMMAND AND ITS ARGUMENTS]}
command=${2:-build}
shift $(($# > 1 ? 2 : 1))

cargo=cargo
case $target in
x86_64-pc-windows-gnu)
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine WINEDEBUG=${WINEDEBUG:--all}
    ;;
aarch64-unknown-linux-gnu)
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
    export QEMU_LD_PREFIX=${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}
    ;;
x86_64-unknown-linux-musl | *-apple-darwin)
    cargo="cargo-zigbuild"
    [ "$command" != build ] || command=zigbuild
    ;;
*)
    echo "tools/cross.sh does not know $target" >&2
    exit 2
    ;;
esac
exec "$cargo" "$command" --target "$target" "$@"
