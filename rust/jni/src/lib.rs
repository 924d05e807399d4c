//! The native methods of the Java package `dev.shufflepack.jni`, whose classes document them.

mod arrays;
mod device;
mod envelope;
mod guard;
mod host;
mod logging;
