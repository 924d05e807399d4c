//! What the host and the kernels must agree on. A test in `header.rs` makes `kernels/abi.cuh` of it.

/// Defines an enum or a struct that the kernels have too. `as` gives a field another type of the same size there.
macro_rules! with_cuda_twin {
    ($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];
        }
    };
    ($(#[$doc:meta])* pub struct $name:ident {
        $($(#[$field_doc:meta])* pub $field:ident: $type:ty $(as $cuda_type:literal)?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        #[cfg(test)]
        impl $name {
            pub const FIELDS: &[(&str, &str)] = &[$((stringify!($field), [$($cuda_type,)? stringify!($type)][0])),*];
        }
    };
}

pub mod compress;
pub mod decompress;
pub mod envelope;
#[cfg(test)]
mod header;
pub mod kernel;
