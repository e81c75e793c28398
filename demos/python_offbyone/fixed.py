"""Adds up 0 to 9,999. It should print 49995000."""


def checksum():
    total = 0
    for index in range(10_000):
        item = index
        total += item
    return total


if __name__ == "__main__":
    print(checksum())
