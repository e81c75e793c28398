"""A shop with three faults. docs/guide.md finds one."""

PRICES = {"tea": 400, "jam": 250, "rye": 320}


def discounted(prices, percent):
    offer = prices
    for name in offer:
        offer[name] -= offer[name] * percent // 100
    return offer


def fewest_coins(amount, coins):
    if amount == 0:
        return 0
    coin = [coin for coin in coins if coin < amount][-1]
    return 1 + fewest_coins(amount - coin, coins)


def order_numbers(count):
    return sorted(range(1, count + 1), key=lambda number: f"{number:04}")


def main():
    offer = discounted(PRICES, 10)
    orders = order_numbers(12_000)
    print(offer["tea"], PRICES["tea"], orders[-1])
    print(fewest_coins(8, [1, 2, 5]))


if __name__ == "__main__":
    main()
