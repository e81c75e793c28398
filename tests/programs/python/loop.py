def checksum(count):
    total = 0  # @first
    for index in range(count):
        item = index * 2  # @double
        # @comment
        total += item  # @add
    return total  # @return


def main():
    result = checksum(60)  # @call
    print(result)  # @print


main()
