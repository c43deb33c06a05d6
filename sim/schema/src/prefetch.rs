//! On a busy map, little is still cached from the last tick, and waiting for memory is most of the work.

/// Starts loading a value while other work goes on.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    prefetch_bytes((&raw const *value).addr(), size_of_val(value));
}

/// The same by its address, which need not be valid.
#[inline]
pub fn prefetch_bytes(start: usize, length: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in (start & !63..start + length).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it reads nothing.
        #[allow(unsafe_code)]
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(line));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, length);
}
