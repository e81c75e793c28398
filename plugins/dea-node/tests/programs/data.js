function main() {
  const where = Number(process.argv[2]);
  const numbers = Array.from({ length: 100000 }, (_, index) => index);
  const order = { id: 1, customer: { age: 30, address: { floor: 2, zip: 1000 } } };
  const text = "x".repeat(1000000);
  numbers[where] = -1; // @element
  order.customer.address.zip = 2000; // @field
  console.log(numbers[0], order.id, text.length); // @done
}

main();
