import time


def tick(ticks):
    return ticks + 1  # @tick


def spin():
    ticks = 0
    running = 1
    print("spinning")
    while running:
        ticks = tick(ticks)  # @loop
        time.sleep(0.002)
    return 7


def main():
    result = spin()  # @spin
    print(result)  # @after


main()
