#!/bin/sh
# Starts the 64-bit Python with its own loader and C library, whatever the system has.
# -B: on a nearly full disk, Python can write a truncated .pyc file and then fail to import it.
runtime=$(cd -P "${0%/*}" && pwd) || exit
unset LD_PRELOAD LD_LIBRARY_PATH
export LC_ALL=C OPENBLAS_NUM_THREADS=1
exec "$runtime/lib/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$runtime/lib" \
    "$runtime/bin/python3.12" -I -B -X utf8 "$@"
