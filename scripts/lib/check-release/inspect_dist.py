"""Checks that a release jar can load on any cluster that it is meant for, and clashes with nothing there.

The program must start wherever the jar loads. It and the jar's libraries must hold the given fatbin, byte for byte.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

JAVA_8 = 52
CLASS_FILE_VERSION = slice(6, 8)
GLIBC_FLOOR = (2, 17)
PARTS_OF_GLIBC = re.compile(r"lib(c|m|dl|pthread|rt|util)\.so\.\d|ld-linux.*")
LINKS = ["--dynamic", "--version-info"]
MACHINES = {"amd64": "X86-64", "aarch64": "AArch64"}
LICENCES = [f"META-INF/{name}" for name in ["LICENSE", "NOTICE", "THIRD-PARTY-NOTICES"]]
EXPORTED = re.compile(r"(?:GLOBAL|WEAK) +(?:DEFAULT|PROTECTED) +\d+ (\S+)")
OUR_SYMBOL = re.compile(r"Java_dev_shufflepack_|JNI_OnLoad")
FOREIGN_ASM = re.compile(rb"org/(objectweb|apache/xbean)/asm")
SERVICE = "META-INF/services/org.apache.spark.sql.SparkSessionExtensionsProvider"
OUR_FOLDERS = ("dev/shufflepack/", "META-INF/maven/dev.shufflepack/")


def faults_of_entries(jar: ZipFile) -> Iterator[str]:
    names = [entry.filename for entry in jar.infolist() if not entry.is_dir()]
    yield from (f"{name} is missing" for name in [*LICENCES, SERVICE] if name not in names)
    for name in names:
        if not name.startswith(OUR_FOLDERS) and name not in [*LICENCES, SERVICE, "META-INF/MANIFEST.MF"]:
            yield f"{name} lies outside our package"
        if name.endswith(".class"):
            code = jar.read(name)
            if (version := int.from_bytes(code[CLASS_FILE_VERSION], "big")) > JAVA_8:
                yield f"{name} has class-file version {version}, and Java 8 reads {JAVA_8}"
            if FOREIGN_ASM.search(code):
                yield f"{name} uses another ASM than the jar's own"


def read_elf(path: str, *parts: str) -> str:
    return subprocess.check_output(["readelf", "--wide", path, *parts], text=True)


def faults_of_links(name: str, elf: str) -> Iterator[str]:
    """What an old worker would lack to load it."""
    glibc = max((int(major), int(minor)) for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", elf))
    if glibc > GLIBC_FLOOR:
        yield f"{name} needs glibc {glibc[0]}.{glibc[1]}"
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", elf):
        if not PARTS_OF_GLIBC.fullmatch(library):
            yield f"{name} links to {library}"


def faults_of_library(jar: ZipFile, architecture: str, fatbin: bytes) -> Iterator[str]:
    name = f"dev/shufflepack/native/Linux/{architecture}/libshufflepack.so"
    if name not in jar.namelist():
        yield f"{name} is missing"
        return
    with TemporaryDirectory() as folder:
        library = jar.extract(name, folder)
        elf = read_elf(library, "--file-header", *LINKS)
        symbols = read_elf(library, "--dyn-syms")

    if fatbin not in jar.read(name):
        yield f"{name} lacks the machine code of today's PTX"
    if MACHINES[architecture] not in elf:
        yield f"{name} is for another machine"
    yield from faults_of_links(name, elf)
    if "NODELETE" not in elf:
        yield f"{name} can be unloaded, which rust/jni/build.rs is to prevent"
    # Spark's own zstd lives in the same process, at another version.
    yield from (f"{name} exports {symbol}" for symbol in EXPORTED.findall(symbols) if not OUR_SYMBOL.match(symbol))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("jar", "program", "fatbin"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--debug-program", action="store_true", help="it is the tests' build, for this machine alone")
    args = parser.parse_args()
    fatbin = args.fatbin.read_bytes()

    with ZipFile(args.jar) as jar:
        faults = list(faults_of_entries(jar))
        for architecture in MACHINES:
            faults += faults_of_library(jar, architecture, fatbin)
    if fatbin not in args.program.read_bytes():
        faults.append(f"{args.program} lacks the machine code of today's PTX")
    if not args.debug_program:
        faults += faults_of_links(str(args.program), read_elf(str(args.program), *LINKS))
    if faults:
        sys.exit("\n".join(faults))
    print(f"Java 8 classes in our package alone, and libraries for {' and '.join(MACHINES)} that need only glibc 2.17.")
    print(
        "The program is a debug build, whose glibc was not checked." if args.debug_program else "So does the program."
    )
    print(f"They and the program hold the fatbin of today's PTX, of {len(fatbin):,} bytes.")


if __name__ == "__main__":
    main()
