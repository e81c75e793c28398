import subprocess
import sys


def main():
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    print(f"child {child.pid}")
    sys.stdin.readline()  # @wait


main()
