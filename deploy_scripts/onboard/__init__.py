"""The part of deployment that runs on the robot.

Installed robots depend on three module paths: `supervisor` is in their systemd unit or crontab,
and a newer host runs `self_test` and `follow` inside older releases.

The agent and the modules that it imports are sent with each connection, and run under whichever
runtime the robot has. The oldest runtime has Python 3.11, so they must stay valid on 3.11.
"""
