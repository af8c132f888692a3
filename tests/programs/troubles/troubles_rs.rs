//! As troubles.c.
use std::collections::HashMap;
use std::hint::black_box;
use std::net::TcpListener;
use std::sync::{mpsc, Barrier, Mutex};
use std::thread::{scope, sleep};
use std::time::Duration;

#[inline(never)]
fn build_index() -> usize {
    let index: HashMap<String, u32> = (0..5000).map(|i: u32| (i.to_string(), i)).collect();
    index.len()
}

#[inline(never)]
fn update_cache(cache: &Mutex<u32>) {
    let mut entry = cache.lock().unwrap();
    sleep(Duration::from_millis(5));
    *entry += 1;
}

#[inline(never)]
fn transfer(from: &Mutex<u32>, to: &Mutex<u32>, both: &Barrier) {
    let amount = from.lock().unwrap();
    both.wait();
    *to.lock().unwrap() += *amount;
}

fn main() {
    let (left, right, both) = (Mutex::new(0), Mutex::new(0), Barrier::new(2));
    let (_sender, jobs) = mpsc::channel::<u32>();
    let shared_jobs = Mutex::new(jobs);
    scope(|threads| {
        for _ in 0..3 {
            threads.spawn(|| {
                let (_sender, jobs) = mpsc::channel::<u32>();
                jobs.recv()
            });
        }
        match std::env::args().nth(1).unwrap().as_str() {
            "compute" => drop(threads.spawn(|| loop {
                black_box(build_index());
            })),
            "convoy" => (0..5).for_each(|_| {
                threads.spawn(|| loop {
                    update_cache(&left);
                    sleep(Duration::from_micros(100));
                });
            }),
            "pool" => (0..4).for_each(|_| {
                threads.spawn(|| shared_jobs.lock().unwrap().recv());
            }),
            _ => {
                threads.spawn(|| transfer(&left, &right, &both));
                threads.spawn(|| transfer(&right, &left, &both));
            }
        }
        println!("ready");
        TcpListener::bind("127.0.0.1:0").unwrap().accept().unwrap();
    });
}
