"""A standard stream that the code which shares it can't close."""

from collections.abc import Iterator
from typing import IO, Any, Self


class Lasting:
    """Stands in for one of `sys`'s streams. Scripts close them, or wrap their buffers in streams that do."""

    def __init__(self, stream: IO[Any], number: int) -> None:
        self.stream, self._number = stream, number

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def buffer(self) -> "Lasting":
        return Lasting(getattr(self.stream, "buffer", self.stream), self._number)

    def fileno(self) -> int:
        """The standard descriptor, which may be closed without harm to a stream on a copy of it."""
        return self._number

    def detach(self) -> "Lasting":
        return self.buffer

    def close(self) -> None:
        if not self.stream.closed:
            self.stream.flush()
