"""Crouch robots and switch their motors off, after any kick in progress.

Autonomous Life is switched off too. A robot that was playing stays still until its chest button is
clicked, or until play stops and starts again.
"""

import argparse

from deploy_scripts.agent_client import ProgressCallback
from deploy_scripts.inventory import Robot, select_robots
from deploy_scripts.options import add_robot_options
from deploy_scripts.parallel import run_on_robots
from deploy_scripts.remote_sessions import REST_MODULE, receive_rest_result, rest_robot
from deploy_scripts.ssh.client import SshClient
from deploy_scripts.summary import print_summary
from robot.naoqi.settings import NaoqiSettings
from strategy.support.errors import UserError
lazy from tilekick.nao.targets import open_host_module

RESTING = "resting, with its motors off"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser, nargs="*")
    parser.add_argument(
        "--naoqi-url", metavar="URL", help="reach NAOqi from this host, in place of HOST and SSH"
    )


def run_command(arguments: argparse.Namespace) -> int:
    if bool(arguments.hosts) == bool(arguments.naoqi_url):
        raise UserError("name either robots or --naoqi-url")
    if arguments.naoqi_url:
        with open_host_module(REST_MODULE, [NaoqiSettings(arguments.naoqi_url).url]) as channel:
            receive_rest_result(channel)
        print(RESTING)
        return 0

    def run_job(ssh: SshClient, robot: Robot, on_progress: ProgressCallback) -> str:
        on_progress("resting")
        rest_robot(ssh, robot.host)
        return RESTING

    results = run_on_robots(select_robots(arguments.hosts), run_job, arguments.ssh_config)
    return print_summary(results, lambda line: [line])
