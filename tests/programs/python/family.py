import subprocess
import sys


def main():
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"], start_new_session=True)
    print(f"child {child.pid}")
    sys.stdin.readline()  # @wait


main()
