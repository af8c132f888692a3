// As orders.c, for rustc's ways to build: it waits under an inlined frame.
use std::hint::black_box;
use std::io::Read;

extern "C" {
    fn prctl(option: i32, ...) -> i32;
}

#[inline(always)]
fn await_payment() -> usize {
    unsafe { prctl(0x59616d61, -1i64) }; // PR_SET_PTRACER, to any process
    println!("ready");
    std::io::stdin().read(&mut [0]).unwrap() // line: await_payment
}

#[inline(never)]
fn count_stock(shelf: u32) -> u32 {
    black_box(shelf)
}

#[inline(never)]
fn place_order(quantity: u32) -> u32 {
    black_box(await_payment()); // line: place_order
    black_box(quantity)
}

fn main() {
    for shelf in 0..black_box(300) {
        black_box(count_stock(shelf));
    }
    black_box(place_order(black_box(4217))); // line: main
}
