//! The one place where errors and panics become Java exceptions.

use std::any::Any;

use jni::errors::{Error as JniError, ErrorPolicy};
use jni::strings::{JNIStr, JNIString};
use jni::{Env, EnvUnowned, jni_str};
use shufflepack_format::Error;

const IO: &JNIStr = jni_str!("java/io/IOException");
const ILLEGAL_ARGUMENT: &JNIStr = jni_str!("java/lang/IllegalArgumentException");
const ILLEGAL_STATE: &JNIStr = jni_str!("java/lang/IllegalStateException");

/// An exception that is yet to be thrown.
pub struct Exception {
    class: &'static JNIStr,
    message: String,
}

pub type Result<T> = std::result::Result<T, Exception>;

impl Exception {
    pub fn illegal_argument(message: impl Into<String>) -> Exception {
        Exception { class: ILLEGAL_ARGUMENT, message: message.into() }
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Exception {
        let class = match error {
            // Spark recomputes lost data only for an IOException.
            Error::Corrupt(_) | Error::Truncated { .. } | Error::UnknownVersion(_) => IO,
            Error::InvalidArgument(_) => ILLEGAL_ARGUMENT,
            Error::Device(_) => ILLEGAL_STATE,
        };
        Exception { class, message: error.to_string() }
    }
}

impl From<JniError> for Exception {
    fn from(error: JniError) -> Exception {
        let is_bad_array = matches!(error, JniError::NullPtr(_) | JniError::IndexOutOfBounds);
        Exception { class: if is_bad_array { ILLEGAL_ARGUMENT } else { ILLEGAL_STATE }, message: error.to_string() }
    }
}

/// Runs the body of a native method. If it fails or panics, Java gets an exception and ignores the value.
pub fn guard<'local, T: Default>(mut env: EnvUnowned<'local>, body: impl FnOnce(&mut Env<'local>) -> Result<T>) -> T {
    let body = |env: &mut Env<'local>| {
        let outcome = body(env);
        crate::logging::deliver(env);
        outcome
    };
    env.with_env(body).resolve::<Throw>()
}

struct Throw;

impl<T: Default> ErrorPolicy<T, Exception> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        exception: Exception,
    ) -> jni::errors::Result<T> {
        // An exception that is already pending is the real cause.
        if !env.exception_check() {
            // This reports the exception that it has thrown as an error.
            let _ = env.throw_new(exception.class, JNIString::new(format!("shufflepack: {}", exception.message)));
        }
        Ok(T::default())
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        captures: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let message = format!("internal error: {}", text.unwrap_or("a panic with no message"));
        Self::on_error(env, captures, Exception { class: ILLEGAL_STATE, message })
    }
}
