import sys


class Record:
    def __init__(self, **fields):
        self.__dict__.update(fields)


def main():
    where = int(sys.argv[1])
    numbers = list(range(100_000))
    order = Record(id=1, customer=Record(age=30, address=Record(floor=2, zip=1000)))
    text = "x" * 1_000_000
    numbers[where] = -1  # @element
    order.customer.address.zip = 2000  # @field
    print(numbers[0], order.id, len(text))  # @done


main()
