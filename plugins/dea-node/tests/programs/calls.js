function square(n) {
  const product = n * n; // @square
  return product;
}

function add(a, b) {
  return a + b; // @add
}

function descend(level) {
  if (level === 0) {
    return 0; // @bottom
  }
  return descend(level - 1) + 1; // @recurse
}

function main() {
  const side = 3; // @side
  const area = square(side); // @area
  const both = add(square(2), square(5)); // @both
  console.log(area); // @library
  const depth = descend(990); // @descend
  console.log(both + depth); // @last
}

main();
