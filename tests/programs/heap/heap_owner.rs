// Allocations through Rust's standard library, which belong to the lines that ask for them.

// Rust before 1.66 has no black_box.
fn keep(block: *const u8) {
    unsafe { std::arch::asm!("/* {0} */", in(reg) block) }
}

fn main() {
    let zeros = vec![0u8; 3_000_000]; // 3,000,000 bytes
    let text = String::with_capacity(2_000_000); // 2,000,000 bytes
    keep(zeros.as_ptr());
    keep(text.as_ptr());
    drop((zeros, text));
}
