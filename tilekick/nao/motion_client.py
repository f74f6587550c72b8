"""The host's end of `robot.naoqi.practice`, in a release of any version."""

from typing import Any

from deploy_scripts.ssh.channel import SshChannel
from strategy.support.errors import UserError

RESPONSE_TIMEOUT_S = 120  # More than the sum of the robot's own timeouts.


class MotionClient:
    def __init__(self, channel: SshChannel, request: dict[str, Any]) -> None:
        self.channel = channel
        self.is_standing = False
        # Only releases after the first list their "actions". The first has "stand" and "kick".
        self.welcome = self._send_request(request)

    def request_action(self, action: str, **fields: Any) -> dict[str, Any]:
        response = self._send_request({"do": action, **fields})
        self.is_standing = response["standing"]
        return response

    def _send_request(self, request: dict[str, Any]) -> dict[str, Any]:
        self.channel.send(request)
        response = self.channel.receive(RESPONSE_TIMEOUT_S)
        if "error" in response:
            raise UserError(response["error"])
        return response
