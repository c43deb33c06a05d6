#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = throng_fuzz::frames(bytes);
});
