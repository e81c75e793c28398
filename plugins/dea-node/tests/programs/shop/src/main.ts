import { Order } from "./order";

async function main() {
  const due = await new Order([{ price: 3 }, { price: 4 }]).due(4);
  console.log(due);
  await new Order([{ price: 300 }]).due(0);
}

main();
