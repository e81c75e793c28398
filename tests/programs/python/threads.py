import threading

gate = threading.Barrier(3)


def work(worker):
    gate.wait()
    share = worker * 10  # @work
    gate.wait()  # @meet
    return share


def main():
    workers = [threading.Thread(target=work, args=(worker,)) for worker in (1, 2, 3)]
    for thread in workers:
        thread.start()
    for thread in workers:
        thread.join()
    print("joined")


main()
