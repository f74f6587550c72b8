# The only shell code that the host sends to a robot, on the standard input of `sh`. It prints the
# system's description, reads one request, and execs Python. The host sends nothing more until it
# has received that description, so the shell cannot read ahead.

print_system_info() {
    free=$(df -Pk "$HOME" 2>/dev/null | { read -r _; read -r _ _ _ kilobytes _; echo "$kilobytes"; })
    naoqi=false
    [ -d /opt/aldebaran ] && naoqi=true
    robocup_mode=false
    [ -e "$HOME/robocup.conf" ] && robocup_mode=true
    printf '\n{"machine": "%s", "kernel": "%s", "free_kilobytes": %s, "naoqi": %s, "robocup_mode": %s}\n' \
        "$(uname -m)" "$(uname -r)" "${free:-null}" "$naoqi" "$robocup_mode"
}

# The agent's source follows on standard input. Any installed runtime can run it.
exec_agent() {
    for python in "$runtimes/$runtime/python" "$runtimes"/*/python; do
        [ -x "$python" ] && exec "$python" -c '
import json, sys, types
print("{}", flush=True)
for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))
module.main()'
    done
    exit 3
}

# The archive follows on standard input. The directory gets its final name only when it is
# complete, its Python starts, and it is synced to the disk.
unpack_runtime() {
    staging="$runtimes/.$$"
    trap 'rm -rf "$staging" "$staging.old"' EXIT
    trap 'exit 1' HUP PIPE TERM
    rm -rf "$staging" && mkdir -p "$staging" && echo '{}' && tar -xmzf - -C "$staging" || exit 1
    "$staging/python" -c '' || exit 4
    "$staging/python" -m compileall -q --invalidation-mode checked-hash -s "$staging" "$staging/lib" >&2 &&
        "$staging/python" -c '
import os, sys, msgpack, numpy, zmq
staging, final = sys.argv[1:]
os.sync()
if os.path.exists(final):
    os.rename(final, staging + ".old")
os.rename(staging, final)
print("{}")' "$staging" "$runtimes/$runtime"
}

remove_stale_staging_directories() {
    for staging in "$runtimes"/.[0-9]*; do
        owner_pid=${staging##*/.}
        kill -0 "${owner_pid%.old}" 2>/dev/null || rm -rf "$staging"
    done
}

main() {
    runtimes="$HOME/.tilekick/runtimes"
    remove_stale_staging_directories
    print_system_info
    read -r request runtime || exit
    case $request in
        agent) exec_agent ;;
        unpack) unpack_runtime ;;
    esac
}

main; exit
