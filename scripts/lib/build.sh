# shellcheck shell=bash
# Sourced after tools.sh by the scripts that need the program or the jar.

version=$(cargo pkgid --locked -p shufflepack-cli)
version=${version##*@}

# Sets `program`. SHUFFLEPACK_DEBUG_PROGRAM=1 takes the tests' slower build, so that CI compiles Arrow only once.
build_program() {
    if [[ -n ${SHUFFLEPACK_DEBUG_PROGRAM:-} ]]; then
        cargo build --locked -p shufflepack-cli
        program=target/debug/shufflepack
    else
        cargo build --locked --release -p shufflepack-cli
        program=target/release/shufflepack
    fi
    export program
}

# build_jar host|portable: sets `jar`.
build_jar() {
    maven package -Dmaven.test.skip --projects jvm/spark --also-make -Dnative.platforms="$1"
    export jar=jvm/spark/target/shufflepack-$version.jar
}
