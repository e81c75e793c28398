def fetch(table, slot):
    return table[slot]  # @fault


def main():
    print("before")
    print(fetch(None, 4))  # @call


main()
