// Each marked line leaks as many bytes as its mark says.
use std::collections::HashMap;

trait Fill {
    fn fill(&self, count: usize);
}

struct Jar<T>(T);

fn keep<T>(value: T) {
    // Otherwise the optimizer drops the allocation.
    unsafe { std::arch::asm!("/* {0} */", in(reg) &value) };
    std::mem::forget(value);
}

impl<T: Copy> Fill for Jar<T> {
    #[inline(never)]
    fn fill(&self, count: usize) {
        keep(vec![self.0; count]); // MARK 3001
    }
}

#[inline(never)]
fn label(size: usize) {
    keep("x".repeat(size)); // MARK 3002
}

fn main() {
    let one = std::env::args().count();
    Jar(1u8).fill(3000 + one);
    label(3001 + one);
    let bytes: Vec<u8> = (0..3002 + one).map(|_| 7).collect(); // MARK 3003
    keep(bytes);
    let mut shelves = HashMap::new();
    shelves.insert(one, one); // MARK table
    keep(shelves);
    println!("{}", one);
}
