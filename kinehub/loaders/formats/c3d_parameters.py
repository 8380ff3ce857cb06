"""The header and parameters of a C3D file, in each of its three encodings."""

import math
import struct
from collections.abc import Iterator
from itertools import count

import numpy as np

BLOCK = 512
INTEL, DEC, MIPS = 84, 85, 86


class Parameters:
    """Values by `GROUP:NAME`, decoded when asked for. `words` is the header, as 256 unsigned numbers."""

    def __init__(self, content: bytes, name: str) -> None:
        start = (content[0] - 1) * BLOCK if content else 0
        if len(content) < BLOCK or content[1] != 0x50 or start < BLOCK:
            raise ValueError(f"{name}, byte 0: expected a C3D header, but the file is too short or of another kind.")
        if content[start + 3 : start + 4] not in (bytes([INTEL]), bytes([DEC]), bytes([MIPS])):
            raise ValueError(f"{name}, byte {start}: expected the C3D parameters here. The file is cut off or damaged.")
        self._content, self._processor = content, content[start + 3]
        self.order = ">" if self._processor == MIPS else "<"
        self.words: list[int] = np.frombuffer(content, f"{self.order}u2", BLOCK // 2).tolist()
        groups, found, at = {}, {}, start + 4
        while at + 2 < len(content):
            size, group = struct.unpack_from("bb", content, at)
            link = at + 2 + abs(size)
            if not size or not group or link + 4 > len(content):
                break
            if group < 0:
                groups[-group] = content[at + 2 : link]
            else:
                found[group, content[at + 2 : link]] = link + 2
            (step,) = struct.unpack_from(f"{self.order}H", content, link)
            if not step:
                break
            at = link + step
        self._places = {(groups.get(group, b"") + b":" + key).upper(): at for (group, key), at in found.items()}

    def floats(self, raw: np.ndarray) -> np.ndarray:
        """Floats from their four bytes as `<u4`."""
        if self._processor != DEC:
            return raw.view(f"{self.order}f4")
        with np.errstate(invalid="ignore"):  # DEC's floats have their halves swapped and another bias
            return ((raw << 16) | (raw >> 16)).view("<f4") / 4

    def header_floats(self, word: int, length: int = 1) -> list[float]:
        return self.floats(np.frombuffer(self._content, "<u4", length, 2 * word)).tolist()

    def numbers(self, key: str) -> list[float]:
        """The values of a parameter of any numeric type; none if it is absent. Whole numbers are unsigned."""
        found: list[float] = []
        for kind, _, raw in self._pages(key):
            if kind == 4:
                found += self.floats(np.frombuffer(raw, "<u4")).tolist()
            elif kind > 0:
                found += np.frombuffer(raw, f"{self.order}u{kind}").tolist()
        return found

    def array(self, key: str, rank: int) -> np.ndarray:
        """The numbers in `rank` dimensions, with the slowest first; none unless all are finite."""
        values, sizes = np.array(self.numbers(key), float), [*self._raw(key)[1], *[1] * rank][: rank - 1]
        if not values.size or not all(sizes) or values.size % math.prod(sizes) or not np.isfinite(values).all():
            return np.empty([0] * rank)
        return values.reshape(-1, *sizes[::-1])

    def number(self, key: str, default: float = 0) -> float:
        return next((value for value in self.numbers(key)[:1] if math.isfinite(value)), default)

    def texts(self, key: str) -> list[str]:
        found: list[str] = []
        for kind, sizes, raw in self._pages(key):
            if kind != -1:
                break
            length = sizes[0] if sizes and sizes[0] else 1
            starts = range(0, len(raw), length)
            found += [raw[at : at + length].strip(b" \0").decode("utf-8", "backslashreplace") for at in starts]
        return found

    def text(self, key: str) -> str:
        return "".join(self.texts(key)[:1])

    def keys(self, group: str) -> list[str]:
        """The names of a group's parameters, in upper case."""
        prefix = f"{group}:".encode()
        return [key[len(prefix) :].decode() for key in self._places if key.startswith(prefix) and key.isascii()]

    def _pages(self, key: str) -> Iterator[tuple[int, bytes, bytes]]:
        """A parameter and those that continue it past 255 entries (`LABELS2`, `LABELS3`…)."""
        for page in count(1):
            found = self._raw(f"{key}{page}" if page > 1 else key)
            if found[0]:
                yield found
            if not found[0] or not found[1]:  # a single number has no further pages
                return

    def _raw(self, key: str) -> tuple[int, bytes, bytes]:
        """A parameter's type, sizes and bytes. One that is absent or does not fit in the file has type 0."""
        at = self._places.get(key.encode())
        if at is not None:
            kind, rank = struct.unpack_from("bB", self._content, at)
            sizes = self._content[at + 2 : at + 2 + rank]
            start, size = at + 2 + rank, abs(kind) * math.prod(sizes)
            if kind in (-1, 1, 2, 4) and size < 1 << 17 and start + size <= len(self._content):
                return kind, sizes, self._content[start : start + size]
        return 0, b"", b""
