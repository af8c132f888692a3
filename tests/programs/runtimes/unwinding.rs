//! Threads that panic and recover, with syscalls between.
use std::{fs, panic, thread};

#[inline(never)]
fn checked(step: u32) -> u32 {
    assert!(fs::metadata("/").is_ok() && step % 10 != 0);
    step
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let work = || (0..200).filter_map(|step| panic::catch_unwind(|| checked(step)).ok()).sum();
    let threads: Vec<thread::JoinHandle<u32>> = (0..3).map(|_| thread::spawn(work)).collect();
    for thread in threads {
        println!("{}", thread.join().unwrap());
    }
}
