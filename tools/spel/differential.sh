#!/usr/bin/env bash
# Holds the interpreter and generated code to Spring's own SpEL, on fresh random expressions.
#
#   apt-get install default-jdk-headless libspring-expression-java libgoogle-gson-java
#   tools/spel/differential.sh [COUNT] [SEED]
set -euo pipefail
cd "$(dirname "$0")/../.."

count=${1:-20000}
seed=${2:-$RANDOM}
jars=$(printf '/usr/share/java/%s.jar:' spring3-expression spring3-core commons-logging gson)
tool=${CARGO_TARGET_DIR:-target}/debug/examples/differential

cargo build --quiet --example differential
echo "seed $seed" >&2
"$tool" spel "$seed" "$count" |
    java --add-opens java.base/java.util=ALL-UNNAMED -cp "$jars" tools/spel/SpelOracle.java |
    "$tool" judge
