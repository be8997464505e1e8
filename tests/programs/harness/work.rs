//! Work of a known size, for the benchmarks of each harness. The tests edit the numbers.

/// Two instructions for each round, on the line that uses it.
#[cfg(target_arch = "x86_64")]
macro_rules! spin {
    ($rounds:expr) => {
        unsafe { std::arch::asm!("2: dec {0}", "jnz 2b", inout(reg) $rounds as u64 => _) }
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! spin {
    ($rounds:expr) => {
        unsafe { std::arch::asm!("2: subs {0}, {0}, 1", "b.ne 2b", inout(reg) $rounds as u64 => _) }
    };
}

#[inline(never)]
pub fn measured() {
    spin!(2000);
}

#[inline(never)]
pub fn steady() {
    spin!(3000);
}

#[inline(never)]
pub fn set_up() {
    spin!(50000);
}

/// Its first call takes longer than a whole batch.
pub fn lazy() {
    static READY: std::sync::Once = std::sync::Once::new();
    READY.call_once(|| spin!(9000000));
    steady();
}
