import { Order } from "./order";

describe("an order", () => {
  test("has a limit", async () => {
    expect(() => JSON.parse("{")).toThrow();
    await expect(new Order([{ price: 300 }]).due(0)).rejects.toThrow("limit");
  });

  test("adds up", async () => {
    const due = await new Order([{ price: 3 }, { price: 4 }]).due(4);
    expect(due).toBe(12);
  }, 2000);

  test("takes a coupon", async () => {
    const due = await new Order([{ price: 5 }]).due(2);
    expect(due).toBe(8);
  });

  test("may be empty", async () => {
    const wanted = 1;
    await expect(new Order([]).due(0)).resolves.toBe(wanted);
  });
});
