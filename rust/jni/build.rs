//! Keeps the library mapped for the life of the process.
//!
//! The JVM unloads it with its class loader, but threads that outlive the loader still run the destructors of their
//! scratch. glibc guards against that only from 2.18.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
