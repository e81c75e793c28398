export let RATE: number = 2;

export default function rebate(coupon: number): number {
  return coupon / 2;
}
