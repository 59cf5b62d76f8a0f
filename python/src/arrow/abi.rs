//! The three structs of the C interface. Each is released when it is dropped, unless it has been already.

use std::ffi::{c_char, c_int, c_void};

pub const DICTIONARY_ORDERED: i64 = 1;
pub const NULLABLE: i64 = 2;
pub const MAP_KEYS_SORTED: i64 = 4;

#[repr(C)]
pub struct Schema {
    pub format: *const c_char,
    pub name: *const c_char,
    pub metadata: *const u8,
    pub flags: i64,
    pub n_children: i64,
    pub children: *mut *mut Schema,
    pub dictionary: *mut Schema,
    pub release: Option<unsafe extern "C" fn(*mut Schema)>,
    pub private_data: *mut c_void,
}

#[repr(C)]
pub struct Array {
    pub length: i64,
    pub null_count: i64,
    pub offset: i64,
    pub n_buffers: i64,
    pub n_children: i64,
    pub buffers: *mut *const u8,
    pub children: *mut *mut Array,
    pub dictionary: *mut Array,
    pub release: Option<unsafe extern "C" fn(*mut Array)>,
    pub private_data: *mut c_void,
}

#[repr(C)]
pub struct Stream {
    pub get_schema: Option<unsafe extern "C" fn(*mut Stream, *mut Schema) -> c_int>,
    pub get_next: Option<unsafe extern "C" fn(*mut Stream, *mut Array) -> c_int>,
    pub get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    pub release: Option<unsafe extern "C" fn(*mut Stream)>,
    pub private_data: *mut c_void,
}

macro_rules! releasable {
    ($($name:ident),*) => {$(
        impl $name {
            pub fn released() -> $name {
                // SAFETY: its fields are numbers, pointers and optional functions, for all of which zero is valid.
                unsafe { std::mem::zeroed() }
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: whoever owns a struct that is not released calls this once.
                    unsafe { release(self) }
                }
            }
        }

        // SAFETY: the interface ties no struct to a thread.
        unsafe impl Send for $name {}
    )*};
}

releasable!(Schema, Array, Stream);

// SAFETY: an array's data does not change until it is released.
unsafe impl Sync for Array {}
