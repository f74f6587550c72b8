"""The controller with one fault inside its process, named by the first argument. Python 3.12."""

import sys

from bridge.client import Client
from robot.main import main
from robot.naoqi.command_subscriber import CommandSubscriber
from robot.naoqi.monitor import SafetyMonitor


def drop_holds():
    """The limit of a loaded machine: other peers have a hold, and the actuator's socket has not."""
    handle_message = Client._handle_message
    Client._handle_message = lambda client, message: (
        message if message.get("action") == "hold" else handle_message(client, message)
    )


def fail_retry_pause():
    pause = SafetyMonitor.pause

    def pause_or_raise(monitor, *arguments):
        if monitor.sensors is None and not monitor.session.is_connected:
            raise RuntimeError("injected in the retry pause")
        pause(monitor, *arguments)

    SafetyMonitor.pause = pause_or_raise


def fail_ticks_during_swing():
    poll, dispatch_motion, names = CommandSubscriber.poll, SafetyMonitor.dispatch_motion, [None]

    def record_dispatch(monitor, should_continue, name, *arguments, **options):
        names.append(name)
        return dispatch_motion(monitor, should_continue, name, *arguments, **options)

    def poll_or_raise(subscriber):
        if names[-1] == "ALMotion.positionInterpolations":
            names.append(None)
            raise RuntimeError("injected in a tick")
        poll(subscriber)

    SafetyMonitor.dispatch_motion, CommandSubscriber.poll = record_dispatch, poll_or_raise


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    main(sys.argv[2:])
