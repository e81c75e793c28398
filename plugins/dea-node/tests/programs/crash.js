function fetch(table, slot) {
  return table[slot]; // @fault
}

function main() {
  console.log("before");
  console.log(fetch(null, 4)); // @call
}

main();
