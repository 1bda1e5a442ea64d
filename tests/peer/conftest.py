"""The real binary for the Python peers: `hush_bin`, `server` (its URL) and `machine` (a user of that server)."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Machine:
    """A user with an empty home, no screen and no D-Bus."""

    def __init__(self, binary: Path, home: Path, **env: str) -> None:
        self.binary, self.home = binary, home
        no_bus = f"unix:path={home}/no-bus"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "DBUS_SYSTEM_BUS_ADDRESS": no_bus, **env}
        self.started: list[subprocess.Popen[bytes]] = []

    def run(self, *args: str, stdin: bytes = b"", status: int = 0) -> subprocess.CompletedProcess[bytes]:
        """Runs hush to its end and asserts its exit status."""
        command = [self.binary, *args]
        done = subprocess.run(
            command, check=False, input=stdin, capture_output=True, env=self.env, cwd=self.home, timeout=60
        )
        assert done.returncode == status, done.stderr.decode()
        return done

    def spawn(self, *args: str) -> subprocess.Popen[bytes]:
        """Starts hush with its stdout piped. It is killed when the fixture ends."""
        command = [self.binary, *args]
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=self.env, cwd=self.home
        )
        self.started.append(process)
        return process

    def stop(self) -> None:
        for process in self.started:
            process.kill()
            process.communicate()


@pytest.fixture(scope="session")
def hush_bin() -> Path:
    return Path(os.environ.get("HUSH_BIN", ROOT / "target/debug/hush")).resolve()


@pytest.fixture(scope="session")
def server(hush_bin: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    host = Machine(hush_bin, tmp_path_factory.mktemp("server"))
    process = host.spawn("serve", "--listen", "127.0.0.1:0", "--data", "data")
    assert process.stdout
    yield process.stdout.readline().decode().strip()
    host.stop()


@pytest.fixture
def machine(hush_bin: Path, server: str, tmp_path: Path) -> Iterator[Machine]:
    user = Machine(hush_bin, tmp_path, HUSH_BASE_URL=server)
    yield user
    user.stop()
