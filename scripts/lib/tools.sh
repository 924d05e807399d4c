# shellcheck shell=bash
# Sourced by every script. It goes to the repository's root, and has the functions that scripts share.

set -euo pipefail
calling_script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Where the scripts and pom.xml look for what Cargo builds.
export CARGO_TARGET_DIR=$PWD/target

heading() { printf '\n== %s\n' "$*"; }

# Prints the comment that opens the calling script, and fails.
usage() {
    sed -n '1d; /^# shellcheck/q; /^#/!q; s/^# \?//p' "$calling_script" >&2
    exit 2
}

# Sets `work` to a folder that is removed when the script ends.
make_work_folder() {
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
}

# python_tools GROUP: installs that dependency group of pyproject.toml in .tools/GROUP, unless it is there already.
python_tools() {
    local folder=.tools/$1 pip=(.tools/pip/bin/pip --quiet --disable-pip-version-check)
    cmp -s pyproject.toml "$folder/pyproject.toml" && return
    echo "Installing the Python tools of the group $1" >&2
    [[ -x ${pip[0]} ]] || python3 -m venv .tools/pip
    "${pip[@]}" install 'pip>=25.1' # The first that knows groups.
    python3 -m venv --without-pip "$folder"
    "${pip[@]}" --python "$folder" install --group "$1"
    cp pyproject.toml "$folder"
}

# nvidia_path GROUP PATH: prints where a file of NVIDIA's packages lies, once the group is installed.
nvidia_path() { realpath --canonicalize-existing .tools/"$1"/lib/python*/site-packages/nvidia/"$2"; }

# use_pyspark GROUP: puts that group's Spark first, whatever other this machine is set up for.
use_pyspark() {
    python_tools "$1"
    PATH=$PWD/.tools/$1/bin:$PATH
    unset SPARK_HOME SPARK_CONF_DIR SPARK_LOCAL_DIRS HADOOP_CONF_DIR PYSPARK_PYTHON PYSPARK_DRIVER_PYTHON
    export SPARK_LOCAL_IP=127.0.0.1
}

maven() { mvn --batch-mode --quiet "$@"; }

# cross_cargo COMMAND ARCHITECTURE ARGUMENT...: runs Cargo with Zig as the linker, which has the stubs of any glibc.
cross_cargo() {
    local target=$2-unknown-linux-gnu
    local glibc=2.17 # CentOS 7's, and the oldest that Rust supports.
    python_tools cross
    rustup --quiet target add "$target"
    PATH=$PWD/.tools/cross/bin:$PATH cargo-zigbuild "$1" --locked --target "$target.$glibc" "${@:3}"
}

# Has the Cargo builds that follow embed machine code beside the PTX.
embed_machine_code() {
    SHUFFLEPACK_FATBIN=$(scripts/fatbin)
    export SHUFFLEPACK_FATBIN
}

# build_program host|portable: sets `program`. A portable one needs no newer glibc than the jar.
# SHUFFLEPACK_DEBUG_PROGRAM=1 takes the tests' slower build, so that CI compiles Arrow only once.
build_program() {
    if [[ -n ${SHUFFLEPACK_DEBUG_PROGRAM:-} ]]; then
        cargo build --locked -p shufflepack-cli
        export program=target/debug/shufflepack
    elif [[ $1 == portable ]]; then
        cross_cargo zigbuild "$(uname -m)" --release -p shufflepack-cli
        program=target/$(uname -m)-unknown-linux-gnu/release/shufflepack
        export program
    else
        cargo build --locked --release -p shufflepack-cli
        export program=target/release/shufflepack
    fi
}

# build_jar host|portable: sets `jar`.
build_jar() {
    local package_id
    package_id=$(cargo pkgid --locked -p shufflepack-cli)
    maven package -Dmaven.test.skip --projects jvm/spark --also-make -Dnative.platforms="$1"
    export jar=$PWD/jvm/spark/target/shufflepack-${package_id##*@}.jar
}
