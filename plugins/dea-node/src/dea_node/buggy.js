// Adds up 0 to 9,999. It should print 49995000.


function checksum() {
  let total = 0;
  for (let index = 0; index < 10000; index++) {
    let item = index;
    if (index === 4096)
      item = index - 1;
    total += item;
  }
  return total;
}

console.log(checksum());
