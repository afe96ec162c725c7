fn add(a: i32, d: f64) -> f64 {
    a as f64 + d
}

fn main() {
    println!("{}", add(-1, 2.5));
}
