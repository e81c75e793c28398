import os
import sys
import time


class Stubborn:
    def __repr__(self):
        while True:
            pass


def flood(megabytes):
    block = ("x" * 99 + "\n") * 10_000
    for _ in range(megabytes):
        sys.stdout.write(block)  # @flood


def main(how, amount=0):
    stubborn = Stubborn()
    print("begun")  # @begun
    if how == "close":
        os.closerange(0, 3)
    elif how == "close_all":
        os.closerange(3, 256)
        print("again")
    elif how == "exec":
        os.execv(sys.executable, [sys.executable, "-u", __file__, "again"])
    elif how == "again":
        print("again")
    elif how == "flood":
        flood(int(amount))
        print("flooded")
    ticks = 0
    while True:
        ticks += 1  # @tick
        time.sleep(0.01)


main(*sys.argv[1:])
