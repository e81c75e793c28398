"""Tells the session what a script of `wrappers` is about to run, and prints the shell code that comes back.

It is run as `ask.py SOCKET PID WORD...`, and prints nothing if the session has gone.
"""

import json
import os
import socket
import sys

if __name__ == "__main__" and sys.platform != "win32":
    question = {"pid": int(sys.argv[2]), "argv": sys.argv[3:], "env": dict(os.environ), "cwd": os.getcwd()}
    with socket.socket(socket.AF_UNIX) as session:
        if session.connect_ex(sys.argv[1]) == 0:
            session.sendall(json.dumps(question).encode() + b"\n")
            sys.stdout.buffer.write(session.makefile("rb").read())
