def square(n):
    product = n * n  # @square
    return product


def add(a, b):
    return a + b  # @add


def descend(level):
    if level == 0:
        return 0  # @bottom
    return descend(level - 1) + 1  # @recurse


def main():
    side = 3  # @side
    area = square(side)  # @area
    both = add(square(2), square(5))  # @both
    print(area)  # @library
    depth = descend(990)  # @descend
    print(both + depth)  # @last


main()
