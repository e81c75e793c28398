import os
import sys


def main():
    for argument in sys.argv[1:]:
        print(f"arg [{argument}]")
    print(f"env [{os.environ.get('DEA_SAMPLE', 'unset')}]")
    print(f"cwd [{os.getcwd()}]")
    print(f"tty [{int(sys.stdin.isatty())}]")
    print("complaint", file=sys.stderr)
    lines = 0
    while True:
        print("name? ", end="")
        line = sys.stdin.readline()  # @read
        if not line:
            break
        lines += 1  # @count
        print("hello", line, end="")
    sys.exit(lines)


main()
