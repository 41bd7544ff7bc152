//! One executable for all targets, since each would take long to link. `FUZZ_TARGET` picks one.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let target = state_rag_mcp::fuzz::TARGETS.into_iter().find(|(name, _)| *name == wanted);
    target.expect("FUZZ_TARGET should name a folder of fuzz/seeds").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
