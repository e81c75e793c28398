use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

#[allow(dead_code)]
struct Point { x: i32, y: f64 }
#[allow(dead_code)]
enum Command { Quit, Move { to: u8 }, Say(String) }

fn pick(numbers: &[i32], index: usize) -> i32 {
    numbers[index] // @panic
}

#[allow(unused_variables, unused_assignments)]
fn main() {
    let mut name = String::from("Ada");
    let label = "héllo";
    let mut numbers = vec![1, 2, 3];
    let mut some = Some(5u8);
    let none: Option<String> = None;
    let text = Some(String::from("here"));
    let mut point = Point { x: 1, y: 0.5 };
    let pair = (true, 'z');
    let commands = vec![Command::Quit, Command::Move { to: 2 }, Command::Say("hi".into())];
    let stock = HashMap::from([("nut", 5)]);
    let queue = VecDeque::from([8, 9]);
    let shared = Rc::new(7);
    numbers[1] = 20; // @ready
    point.x = 2;
    name.push('!');
    some = Some(6);
    println!("{}", pick(&numbers, 9)); // @call
}
