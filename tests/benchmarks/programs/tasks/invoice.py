"""Totals the day's orders. It should print 5970.0."""

from dataclasses import dataclass


@dataclass
class Order:
    number: int
    price: float
    quantity: int
    coupon: str = ""


def load_orders():
    orders = [Order(number, 10.0, 3) for number in range(200)]
    orders[137].coupon = "FREE"
    return orders


def discount(order):
    if order.coupon == "FREE":
        return order.price
    if order.coupon == "HALF":
        return order.price * order.quantity / 2
    return 0.0


def line_total(order):
    return order.price * order.quantity - discount(order)


def day_total(orders):
    total = 0.0
    for order in orders:
        total += line_total(order)
    return total


print(day_total(load_orders()))
