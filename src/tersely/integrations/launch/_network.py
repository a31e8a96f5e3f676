"""The way out of a corporate network, which the proxy now takes in the agent's place."""

import os
from collections.abc import Mapping

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_AUTHORITIES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")


def is_about_the_network(variable: str) -> bool:
    return variable.upper() in (*_PROXIES, "NO_PROXY", *_AUTHORITIES)


def adopt_network(variables: Mapping[str, str]) -> None:
    """Take over what the agent's own files say of the network. Call it before the first route."""
    os.environ.update({name: value for name, value in variables.items() if is_about_the_network(name)})


def past_corporate_proxy(variables: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep an agent from asking its HTTPS_PROXY for our loopback port."""
    if not any(value for name, value in variables.items() if name.upper() in _PROXIES):
        return {}
    lists = {name: variables.get(name, "") for name in ("NO_PROXY", "no_proxy")}
    hosts = {name: value or max(lists.values()) for name, value in lists.items()}
    return {name: f"{value},127.0.0.1".lstrip(",") for name, value in hosts.items() if value != "*"}
