function checksum(count) {
  let total = 0; // @first
  for (var index = 0; index < count; index++) {
    var item = index * 2; // @double
    // @comment
    total += item; // @add
  }
  return total; // @return
}

function main() {
  const result = checksum(60); // @call
  console.log(result); // @print
}

main();
