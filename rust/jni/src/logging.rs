//! Passes our crates' log lines to `NativeLog`, and so to the executor's log.
//!
//! A line may be logged while an array is pinned or a lock is held, when Java must not be called. So it waits with its
//! thread until the native method ends. Java applies the level, which Spark may change at any time.

use std::cell::RefCell;
use std::ffi::c_void;

use jni::objects::JValue;
use jni::sys::{JNI_VERSION_1_8, JavaVM, jint};
use jni::{Env, jni_sig, jni_str};
use log::{Level, LevelFilter, Log, Metadata, Record};

thread_local! {
    static WAITING: RefCell<Vec<(Level, String)>> = const { RefCell::new(Vec::new()) };
}

struct Logger;

impl Log for Logger {
    /// The jni crate logs too, also from within [`deliver`].
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("shufflepack")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let line = format!("{}: {}", record.target(), record.args());
            // A thread that is ending has no Java to log to.
            let _ = WAITING.try_with(|waiting| waiting.borrow_mut().push((record.level(), line)));
        }
    }

    fn flush(&self) {}
}

#[unsafe(no_mangle)]
extern "system" fn JNI_OnLoad(_: *mut JavaVM, _: *mut c_void) -> jint {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
    JNI_VERSION_1_8
}

/// Hands over this thread's lines. While an exception is pending they wait for the thread's next call.
pub fn deliver(env: &mut Env) {
    if WAITING.with_borrow(Vec::is_empty) || env.exception_check() {
        return;
    }
    for (level, line) in WAITING.take() {
        // The method's work is done, and its result may own memory, so a broken log must not fail it.
        if write(env, level, &line).is_err() {
            env.exception_clear();
        }
    }
}

fn write(env: &mut Env, level: Level, line: &str) -> jni::errors::Result<()> {
    // A batch may log for each of thousands of tables.
    env.with_local_frame(4, |env| {
        let line = env.new_string(line)?;
        // Found through the native method's class loader. Holding the class would keep that loader alive.
        let class = env.find_class(jni_str!("dev/shufflepack/jni/NativeLog"))?;
        let arguments = [JValue::Int(level as jint), JValue::Object(&line)];
        env.call_static_method(class, jni_str!("write"), jni_sig!("(ILjava/lang/String;)V"), &arguments)?.v()
    })
}
