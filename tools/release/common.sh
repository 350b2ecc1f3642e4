# shellcheck shell=bash disable=SC2034
# What the scripts of a release share. They also run in Git Bash, and in the bash 3.2 of macOS.
set -euo pipefail

# In Git Bash, -W gives a path that Windows programs understand too.
absolute() { (cd "$1" && { pwd -W 2>/dev/null || pwd; }); }

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
checkout=$(absolute .)
mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(absolute "${CARGO_TARGET_DIR:-target}")
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# What users get, and the libraries that wait to be gathered, in a folder for each platform.
files=$target/dist/files
libraries=$target/dist/libraries

outside=$(absolute "$(mktemp -d)")
trap 'cd "$checkout" && rm -rf "$outside"' EXIT

# for_platform PLATFORM: sets the names that differ between systems.
for_platform() {
    platform=${1:-}
    system=${platform%-*} processor=${platform##*-}
    lib=lib so=so exe='' archive=tar.gz python=python3 venv_programs=bin
    case $system:$processor in
        linux:x86_64 | linux:aarch64 | linux-musl:x86_64 | linux-musl:aarch64) ;;
        macos:x86_64 | macos:aarch64) so=dylib ;;
        windows:x86_64 | windows:aarch64)
            lib='' so=dll exe=.exe archive=zip python=python venv_programs=Scripts
            ;;
        *)
            echo "name a platform: linux, linux-musl, macos or windows, then -x86_64 or -aarch64" >&2
            exit 2
            ;;
    esac
    command_name=rowmatch-$version-$platform
    c_name=rowmatch-c-$version-$platform
}

# prints LINE COMMAND...: the command succeeds and prints that line, with either line end.
prints() {
    "${@:2}" | tr -d '\r' | grep -xF "$1" || {
        echo "${*:2} failed, or did not print: $1" >&2
        return 1
    }
}

maven() { mvn --batch-mode --quiet --file "$checkout/bindings/java/pom.xml" "$@"; }
