"""Strips 64-bit Linux binaries on any host, which may have no `strip` for that format."""

import struct

MAGIC = b"\x7fELF\x02\x01"  # 64-bit, little-endian.
SEGMENT_TABLE = struct.Struct("<32xQ14xHH")  # e_phoff, e_phentsize, e_phnum
SEGMENT = struct.Struct("<8xQ16xQ")  # p_offset, p_filesz
SECTION_TABLE_FIELDS = (slice(40, 48), slice(60, 64))  # e_shoff; e_shnum and e_shstrndx


def strip_elf(content: bytes) -> bytes:
    """Keep only the loadable segments, at their offsets. Return non-ELF content unchanged."""
    if not content.startswith(MAGIC):
        return content
    table_offset, entry_size, entry_count = SEGMENT_TABLE.unpack_from(content)
    spans = [
        SEGMENT.unpack_from(content, table_offset + index * entry_size)
        for index in range(entry_count)
    ]
    spans += [(0, 64), (table_offset, entry_size * entry_count)]
    output = bytearray(max(start + size for start, size in spans))
    for start, size in spans:
        output[start : start + size] = content[start : start + size]
    for field in SECTION_TABLE_FIELDS:
        output[field] = bytes(field.stop - field.start)
    return bytes(output)
