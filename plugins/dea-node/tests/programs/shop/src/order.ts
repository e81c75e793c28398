import rebate, { RATE as VAT } from "./tax";

export interface Line {
  price: number;
}

export class Order {
  constructor(private lines: Line[]) {}

  async due(coupon: number): Promise<number> {
    let sum = 0;
    for (const line of this.lines) {
      sum += line.price * VAT;
    }
    await new Promise((resolve) => setTimeout(resolve, 1));
    const cut = rebate(coupon);
    if (sum > 100) throw new RangeError(`${sum} is over the limit`);
    return sum - cut;
  }
}
