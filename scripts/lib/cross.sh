# shellcheck shell=bash
# Sourced after tools.sh by the scripts that build for other machines.

# cross_cargo COMMAND ARCHITECTURE ARGUMENT...: runs Cargo with Zig as the linker, which has the stubs of any glibc.
# 2.17 is CentOS 7's, and the oldest that Rust supports.
cross_cargo() {
    local target=$2-unknown-linux-gnu
    python_tools cross
    rustup --quiet target add "$target"
    PATH=$PWD/.tools/cross/bin:$PATH cargo-zigbuild "$1" --locked --target "$target.2.17" "${@:3}"
}
