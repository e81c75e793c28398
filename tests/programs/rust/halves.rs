fn half(number: u64) -> Option<u64> {
    (number % 2 == 0).then_some(number / 2) // @half
}

fn main() {
    let mut halves = Vec::new();
    for number in 1..5u64 { // @loop
        halves.extend(half(number)); // @extend
    }
    println!("{halves:?}");
}
