"""The daemon's life: its parts are put together, serve until told to stop, and drain."""

import asyncio
import gc
import logging
import os
import signal
import socket
from contextlib import AsyncExitStack

from aiohttp import web

from stackd import __version__, paths
from stackd.clock import now_ms
from stackd.service import systemd
from stackd.service.chores import Chores
from stackd.service.leases import Leases
from stackd.service.member import Member
from stackd.service.policies import Policies
from stackd.service.routes import Routes
from stackd.service.supervisor import Supervisor
from stackd.store.database import Database

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 3


async def run(listener: socket.socket) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    async with AsyncExitStack() as parts:
        database = Database(paths.database())
        parts.callback(database.close)
        supervisor = Supervisor(database, Policies())
        loop.add_signal_handler(signal.SIGHUP, _reload, supervisor.policies)
        parts.callback(Chores(supervisor, stopping.set).close)
        routes = Routes(supervisor, stopping.set)
        facts = {
            "pid": os.getpid(),
            "version": __version__,
            "socket": listener.getsockname(),
            "systemd": systemd.owns_us(),
            "started_at": now_ms(),
        }
        fleet = Member(supervisor)
        parts.push_async_callback(fleet.close)
        Leases(supervisor)
        routes.facts += [lambda: facts, fleet.facts]
        routes.problems.append(fleet.problems)

        await _listen(parts, routes, listener)
        # What exists now lives as long as the daemon, so no collection need look at it again.
        gc.freeze()
        # Python's default: with the threshold for imports, garbage would pile up in memory.
        gc.set_threshold(700)
        log.info("stackd %s listens on %s (pid %s)", __version__, facts["socket"], facts["pid"])
        systemd.notify("READY=1")
        if seconds := systemd.watchdog_seconds():
            _keep_alive(seconds)
        await stopping.wait()
        systemd.notify("STOPPING=1")
    log.info("Stopped")


async def _listen(parts: AsyncExitStack, routes: Routes, listener: socket.socket) -> None:
    server = web.Server(routes.answer, access_log=None, handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=1)
    await runner.setup()
    parts.push_async_callback(runner.cleanup)
    site = web.SockSite(runner, listener, backlog=socket.SOMAXCONN)
    await site.start()
    parts.push_async_callback(_drain, site, routes)


async def _drain(site: web.SockSite, routes: Routes) -> None:
    """Take no more connections, and answer the requests that have begun."""
    await site.stop()
    for _ in range(_DRAIN_SECONDS * 50):
        await asyncio.sleep(0.02)
        if not routes.receiving:
            break
    routes.streams.close()


def _reload(policies: Policies) -> None:
    log.info("Reading the policies again")
    policies.rescan(force=True)


def _keep_alive(seconds: float) -> None:
    systemd.notify("WATCHDOG=1")
    asyncio.get_running_loop().call_later(seconds, _keep_alive, seconds)
