"""The address of a chat server, and whether transcripts may travel there."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from asrfix.errors import AsrfixError

KEY_VARIABLE = "ASRFIX_LLM_KEY"
# This machine, private networks, and the range that VPNs such as Tailscale use.
_LOCAL = "127.0.0.0/8 0.0.0.0/32 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10"
_LOCAL_NETWORKS = [ipaddress.ip_network(each) for each in f"{_LOCAL} ::1/128 fc00::/7 fe80::/10".split()]


@dataclass(frozen=True)
class Address:
    url: str  # up to and with /v1
    host: str
    is_encrypted: bool

    @classmethod
    def parse(cls, given: str) -> "Address":
        """No message quotes it, since a key may have been put in it."""
        try:
            parts = urlsplit(given.strip())
            is_whole = parts.scheme in ("http", "https") and parts.port != 0 and given.strip().isprintable()
            host = (parts.hostname or "").encode("idna").decode()
        except ValueError:
            is_whole, host = False, ""
        if not (is_whole and host) or " " in given.strip():
            raise AsrfixError("The LLM's address must be a URL such as http://127.0.0.1:8080/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise AsrfixError(f"The LLM's address takes no user, password or query. Put its key in {KEY_VARIABLE}.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        return cls(f"{parts.scheme}://{parts.netloc}{path}", host, parts.scheme == "https")

    def is_local(self) -> bool:
        """Whether all that the name now stands for lies on this machine or a private network."""
        try:
            found = [ipaddress.ip_address(info[4][0]) for info in socket.getaddrinfo(self.host, None)]
        except OSError as error:
            if self.is_encrypted:  # behind a proxy, only the proxy knows public names
                return False
            raise AsrfixError(f"The LLM's host {self.host} cannot be found. Check the address.") from error
        plain = [getattr(each, "ipv4_mapped", None) or each for each in found]
        return all(any(each in network for network in _LOCAL_NETWORKS) for each in plain)

    def refuse_if_exposed(self) -> None:
        if not self.is_encrypted and not self.is_local():
            raise AsrfixError(f"{self.host} is a public address, and plain HTTP would expose transcripts. Use https.")
