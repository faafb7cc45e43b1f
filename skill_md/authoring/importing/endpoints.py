"""A REST call and its service, as a Tools line and an entry of config.yaml can say them."""

import re
import zlib
from urllib.parse import quote

from skill_md.authoring.importing.model import LeftOut
from skill_md.contract.tools import tool_in

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# A `$` is not among these, so a document can't have an environment variable sent to its host.
_ADDRESS = re.compile(r"(https?://)(?:[^/@]*@)?([\w.\[\]:-]+(?:/[\w.~%/:@+,=-]*)?)", re.IGNORECASE)


def tool_line(service: str, method: str, path: str) -> str:
    """The Tools line for a REST call. Raises LeftOut if no line can say it."""
    spelt = quote(path, safe="{}~%/?&=+@$!*:,")
    # tool_in takes the dots off the end, and reads `/:id` as a placeholder.
    line = f"{service}: {method} {re.sub(r'(?<=/):', '%3A', spelt)}"
    if tool_in(line) != line:
        raise LeftOut("call", call=f"{method} {path}")
    return line


def identifier(name: str) -> str:
    """A name made fit for a parameter. It is for a value whose name is not sent, such as one in a path."""
    return re.sub(r"^(?=\d|$|ctx$)", "value_", re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_"))


def variable(service: str, name: str) -> str:
    """The `${…}` that stands for a service's credential or address.

    Its prefix keeps a document that is titled GitHub from being sent the GITHUB_TOKEN that is set already.
    """
    spelt = service if service.isascii() else f"{zlib.crc32(service.encode()):08x}"  # a shell's names are ASCII
    return "${" + "_".join(re.findall(r"[A-Z0-9]+", f"skill md {spelt} {name}".upper())) + "}"


def base_url(service: str, address: str) -> str:
    """A service's address, without any user and password. One that is not whole is left to a variable."""
    whole = _ADDRESS.fullmatch(address)
    return whole[1].lower() + whole[2].rstrip("/") if whole else variable(service, "url")
