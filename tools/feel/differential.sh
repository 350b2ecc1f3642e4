#!/usr/bin/env bash
# Holds the interpreter and generated code to the FEEL of Drools, on fresh random expressions.
# It needs a JDK and Maven.
#
#   tools/feel/differential.sh [COUNT] [SEED]
set -euo pipefail
cd "$(dirname "$0")/../.."

count=${1:-5000}
seed=${2:-$RANDOM}
tool=${CARGO_TARGET_DIR:-target}/debug/examples/differential
jars=$(mktemp)
trap 'rm "$jars"' EXIT

mvn --quiet --file tools/feel/pom.xml dependency:build-classpath -Dmdep.outputFile="$jars"
cargo build --quiet --example differential
echo "seed $seed" >&2
"$tool" feel "$seed" "$count" | java -cp "$(cat "$jars")" tools/feel/FeelOracle.java | "$tool" judge
