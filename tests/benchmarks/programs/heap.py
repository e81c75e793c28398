"""Holds five million objects: orders, each with a name, a list, and a number and a price in that."""

import weakref


class Order:
    def __init__(self, number):
        self.name, self.lines = f"order {number}", [1000 + number, number / 4]


orders = [Order(number) for number in range(1_000_000)]
while input("ready\n"):
    pass
last = weakref.ref(orders[-1])
orders.clear()
print("freed" if last() is None else "kept")
