"""Remember verified passwords, so that each is hashed once and not on every call."""

import asyncio
import hmac
import secrets
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tabpy_visstat.server.stock import hash_password, parse_pwd_file


class Logins:
    """The users of a password file. A change to the file takes effect at the next request."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._signature: tuple[int, ...] | None = None
        self._hashes: dict[str, str] = {}
        self._key = secrets.token_bytes(32)
        # By user: the hash in the file, and a keyed digest of the password that matched it.
        self._verified: dict[str, tuple[str, bytes]] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._hasher = ThreadPoolExecutor(1, "passwords")

    async def accepts(self, user: str, password: str) -> bool:
        user = user.lower()
        digest = hmac.digest(self._key, password.encode(), "sha256")
        if self._remembers(user, digest):
            return True
        if user not in self._hashes:
            return False
        # One hash at a time for each user: guesses at one name cannot queue ahead of the others.
        async with self._turns[user]:
            if self._remembers(user, digest):
                return True
            loop = asyncio.get_running_loop()
            hashed = await loop.run_in_executor(self._hasher, hash_password, user, password)
            if not hmac.compare_digest(hashed.encode(), self._stored(user).encode()):
                return False
            self._verified[user] = (hashed, digest)
            return True

    def _remembers(self, user: str, digest: bytes) -> bool:
        stored = self._stored(user)
        hashed, known = self._verified.get(user, (None, b""))
        return hashed == stored and hmac.compare_digest(known, digest)

    def _stored(self, user: str) -> str:
        try:
            status = self._path.stat()
            signature = (status.st_mtime_ns, status.st_size, status.st_ino)
            if signature != self._signature:
                (_, self._hashes), self._signature = parse_pwd_file(self._path), signature
        except (OSError, ValueError, IndexError):
            # A file that cannot be read lets nobody in.
            self._hashes, self._signature = {}, None
        return self._hashes.get(user, "").lower()
