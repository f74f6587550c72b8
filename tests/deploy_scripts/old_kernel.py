"""Runs a command with every system call that Linux 4.4, the NAO's kernel, lacks set to ENOSYS."""

import ctypes
import errno
import os
import struct
import sys

LAST_SYSTEM_CALL = 325  # mlock2, the highest x86-64 number in Linux 4.4.
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
SECCOMP_RET_ERRNO, SECCOMP_RET_ALLOW = 0x0005_0000, 0x7FFF_0000
BPF_LOAD_WORD, BPF_JUMP_IF_GREATER, BPF_RETURN = 0x20, 0x25, 0x06
INSTRUCTIONS = [
    (BPF_LOAD_WORD, 0, 0, 0),  # seccomp_data.nr
    (BPF_JUMP_IF_GREATER, 0, 1, LAST_SYSTEM_CALL),
    (BPF_RETURN, 0, 0, SECCOMP_RET_ERRNO | errno.ENOSYS),
    (BPF_RETURN, 0, 0, SECCOMP_RET_ALLOW),
]


def main():
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in INSTRUCTIONS))
    program = struct.pack("HP", len(INSTRUCTIONS), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    assert prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program) == 0
    os.execv(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
