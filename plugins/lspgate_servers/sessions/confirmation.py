"""Quick verdicts that a slower run must confirm before they decide anything.

mypy's daemon now and then differs from mypy's command, which is what the project goes by.
"""

from dataclasses import replace

from lspgate.api import Call, Journal
from lspgate.api.journal import PerJournal
from lspgate_servers.sessions.pool import Pool
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.session import ServerSession

_MAX_SECONDS = 600


class Confirmations:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._owed: PerJournal[dict[Server, str]] = PerJournal()
        """Each server's account."""
        self.withdrawals = 0
        """Counts the times that verdicts were not confirmed."""

    def note(self, call: Call, journal: Journal, server: Server) -> None:
        """Call this whenever a server has given verdicts."""
        if server.notifications.is_provisional:
            self._owed.setdefault(journal, {})[server] = call.account.name

    async def confirm(self, call: Call) -> bool:
        """False if verdicts had to be withdrawn. Asking for them again gives better ones."""
        owed, before = self._owed.get(await call.journal()) or {}, self.withdrawals
        patient = replace(call.caller, timeout=call.caller.timeout or _MAX_SECONDS)
        for server in [each for each, account in owed.items() if account == call.account.name]:

            async def work(session: ServerSession, server: Server = server) -> None:
                if server in owed:
                    agrees = session.server is server and await server.ask("lspgate/confirm", {})
                    self._settle(owed, server, agrees)

            if server.failure:
                self._settle(owed, server, False)
            else:
                call.progress(f"Confirming the findings of {server.id}…")
                await self._pool.run(replace(call, caller=patient).renewed(), server.launch, work)
        return self.withdrawals == before

    def _settle(self, owed: dict[Server, str], server: Server, agrees: bool) -> None:
        owed.pop(server, None)
        server.notifications.is_provisional = False
        if not agrees:
            server.notifications.answers.clear()
            self.withdrawals += 1
