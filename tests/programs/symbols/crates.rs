// Rust calls the C library through the GOT, often by way of a register.
extern "C" {
    fn getppid() -> i32;
}

mod ledger {
    #[inline(never)]
    pub fn post(amount: i32) -> i32 {
        unsafe { super::getppid() }.wrapping_add(amount)
    }
}

fn main() {
    let mut total = 0i32;
    for round in 0..200 * std::env::args().count() as i32 {
        total = total.wrapping_add(ledger::post(round)) ^ unsafe { getppid() };
    }
    std::process::exit((total == 12345) as i32);
}
