"""Start and stop the servers: HTTP on loopback and, for a headset, HTTPS on the network."""

import errno
import os
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import uvicorn

from vrbehavior.errors import refuse
from vrbehavior.stimuli.design.folder import LOGS_FOLDER
from vrbehavior.task.guard import Code, Guard
from vrbehavior.task.lab import Lab
from vrbehavior.task.log import remove_drafts
from vrbehavior.task.plan import Plan
from vrbehavior.task.routes import application

LOOPBACK, EVERY_NETWORK = "127.0.0.1", "0.0.0.0"


@dataclass(frozen=True)
class Server:
    """The ``address`` of the experimenter's page, and those that a headset can open."""

    address: str
    headset_addresses: list[str]
    first_participant: str


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Hold the plan for this process. The system frees the lock even if the process is killed."""
    try:
        lock = filelock.FileLock(folder / ".running.lock").acquire(blocking=False)
    except filelock.Timeout:
        what = "this plan is already being run, and two servers would mix their logs"
        remedy = "Use the address that the other vrbehavior run printed, or stop it with Ctrl+C"
        raise refuse(what, remedy, file=folder) from None
    with lock:
        yield


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        is_busy = error.errno == errno.EADDRINUSE
        why = "another program is using it" if is_busy else "this computer does not allow it"
        remedy = f"Choose another, as with --port {port + 10 if 1024 < port < 65000 else 8010}"
        raise refuse(f"port {port} cannot be used, because {why}", remedy) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _running(app: Guard, listener: socket.socket, certificate: Path | None) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        log_config=None,
        log_level="error",
        timeout_graceful_shutdown=3,
    )
    config.load()  # here, so that a fault in it is not lost in the thread
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def serving(folder: Path, port: int, *, headset: bool = False) -> Iterator[Server]:
    """Serve a plan while the block runs. HTTPS takes the next port, and port 0 any free one."""
    plan = Plan(folder)
    with ExitStack() as stack:
        stack.enter_context(_alone_in(folder))
        local = stack.enter_context(_listener(LOOPBACK, port))
        remove_drafts(folder / LOGS_FOLDER)
        lab = Lab(plan, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(closing(lab.analyses))
        if headset:
            from vrbehavior.task.certificate import network_addresses, stored_certificate

            remote = stack.enter_context(_listener(EVERY_NETWORK, port and port + 1))
            certificate, hosts = stored_certificate(), network_addresses()
            code = Code.derived(certificate.read_bytes(), os.fsencode(folder.resolve()))
            lab.headset_addresses = [
                f"https://{host}:{remote.getsockname()[1]}/{code.digits}"
                for host in hosts or [LOOPBACK]
            ]
            guarded = Guard(application(lab, for_experimenter=False), hosts, code)
            stack.enter_context(_running(guarded, remote, certificate))
        stack.enter_context(_running(Guard(application(lab, for_experimenter=True)), local, None))
        address = f"http://{LOOPBACK}:{local.getsockname()[1]}/"
        yield Server(address, lab.headset_addresses, next(iter(plan.lists)))
