"""An sshd of the test's own on loopback. It lets one user of its own into a private root, as a container would."""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness.subject import need

USER = 100_000 + os.getpid()
"""Each run of the tests has its own, by which it finds its processes."""
# All of this happens in a mount namespace, so the machine's own users and folders stay as they are.
SETUP = """
mount -t tmpfs -o mode=755 none /mnt
mount -t tmpfs -o mode=755 none /run
mkdir -p /run/sshd /mnt/root/etc /mnt/root/srv/app /mnt/root/tmp
for it in usr dev proc bin lib lib64; do
    [ -e /$it ] || continue
    mkdir /mnt/root/$it
    mount --rbind /$it /mnt/root/$it
done
mount --bind app /mnt/root/srv/app
mount --bind tmp /mnt/root/tmp
mount -t tmpfs -o mode=755 none /var
mkdir /var/empty
cp passwd /mnt/root/etc
cp authorized /mnt
mount --bind passwd /etc/passwd
exec "$0" -D -e -f "$PWD/config"
"""


@dataclass
class Far:
    via: str
    app: Path
    """The folder that the user has as `/srv/app`, and starts in."""
    tmp: Path


@contextlib.contextmanager
def far_side(folder):
    sshd = need(shutil.which("sshd"), "sshd")
    need(sys.platform == "linux" and not os.getuid() and not subprocess.call(["unshare", "-m", "true"]), "unshare -m")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    for name in ("app", "tmp"):
        (folder / name).mkdir()
        os.chown(folder / name, USER, USER)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    shutil.copy(folder / "user.pub", folder / "authorized")
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    users = ("root:*:0:0::/:/bin/sh", "sshd:*:54320:54320::/:/bin/false", f"app:*:{USER}:{USER}::/srv/app:/bin/sh")
    (folder / "passwd").write_text("\n".join(users) + "\n")
    settings = [f"ListenAddress 127.0.0.1:{port}", f"HostKey {folder}/host", "PidFile none", "AllowUsers app"]
    settings += ["AuthenticationMethods publickey", "AuthorizedKeysFile /mnt/authorized", "ChrootDirectory /mnt/root"]
    (folder / "config").write_text("\n".join(settings) + "\n")
    via = ["ssh", "-F", "none", "-p", str(port), "-i", f"{folder}/user", "-o", f"UserKnownHostsFile={folder}/known"]
    via += ["-o", "BatchMode=yes", "-o", "IdentityAgent=none", "app@127.0.0.1"]
    argv = ["unshare", "-m", "sh", "-ec", SETUP, sshd]
    with subprocess.Popen(argv, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "listening" in (line := server.stderr.readline()), line
            yield Far(f"via={shlex.join(via)}", folder / "app", folder / "tmp")
        finally:
            server.kill()
