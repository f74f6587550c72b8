"""The dialogue of `tilekick kick`: it confirms each motion, and records where the ball stopped."""

from collections.abc import Sequence
from pathlib import Path

from offline_sim.calibration.entry import append_row, check_appendable, parse_position
from strategy.support.errors import UserError
from tilekick.nao.motion_client import MotionClient
from tilekick.nao.prompts import read_reply, wait_for_confirmation

DEFAULT_STRENGTHS = (0.0, 0.5, 1.0)
POSITION_PROMPT = "Where did it stop? Metres ahead and left, or skip: "
STAND_PROMPT = "Put the robot on its feet, with room around it. Enter stands it up: "


class KickSession:
    def __init__(
        self,
        client: MotionClient,
        kick_name: str,
        output_path: Path,
        strengths: Sequence[float] = (),
    ) -> None:
        """An adjustable kick takes each of `strengths` in turn."""
        self.client, self.kick_name, self.output_path = client, kick_name, output_path
        is_adjustable = client.welcome.get("is_adjustable")
        if strengths and not is_adjustable:
            raise UserError(
                f"--strength needs kicks.{kick_name}.range_m = [low, high] in the profile"
            )
        self.strengths = (strengths or DEFAULT_STRENGTHS) if is_adjustable else ()
        self.foot = client.welcome.get("foot")
        self.saved_count = 0
        check_appendable(output_path, kick_name, self.strength, self.foot)

    @property
    def strength(self) -> float | None:
        """Of the next kick."""
        return self.strengths[self.saved_count % len(self.strengths)] if self.strengths else None

    def measure_kicks(self, kick_count: int) -> None:
        ahead, left = (-round(metres * 100, 1) for metres in self.client.welcome["stance_m"])
        aside = f" and {abs(left):g} cm to its {'left' if left > 0 else 'right'}" if left else ""
        print(
            f"The ball goes {ahead:g} cm ahead of the point between the robot's ankles{aside}.\n"
            "Mark that spot, and measure from it: ahead as the robot faced, then to its left.\n"
            "The chest button stops the robot. Type q to end early."
        )
        try:
            while self.saved_count < kick_count:
                if not self.client.is_standing:
                    wait_for_confirmation(STAND_PROMPT)
                    self._request_action("stand")
                    continue
                progress = f"{self.kick_name} {self.saved_count + 1} of {kick_count}"
                if self.strengths:
                    progress += f", at strength {self.strength:g}"
                wait_for_confirmation(f"{progress}: place the ball. Enter kicks: ")
                if self._request_action("kick"):
                    self._record_position()
        except EOFError:
            print()
        finally:
            print(f"{self.saved_count} of {kick_count} added to {self.output_path}")

    def _request_action(self, action: str) -> bool:
        """Return whether the robot kicked."""
        fields = {"strength": self.strength} if self.strengths else {}
        response = self.client.request_action(action, **fields)
        if response["reason"]:
            print(f"The robot stopped: {response['reason']}.")
        return bool(response["kicked"])

    def _record_position(self) -> None:
        likely_m = max(3.0, 4 * self.client.welcome["range_m"])
        while (reply := read_reply(POSITION_PROMPT)) != "skip":
            try:
                position = parse_position(reply, likely_m)
            except UserError as error:
                print(f"Not understood: {error}. A kick that missed the ball is 0 0.")
            else:
                self._save_position(position)
                return

    def _save_position(self, position: complex) -> None:
        while True:
            try:
                append_row(self.output_path, self.kick_name, position, self.strength, self.foot)
            except (OSError, UserError) as error:  # A spreadsheet may have the file open.
                print(f"Not saved: {self.kick_name},{position.real:g},{position.imag:g} ({error})")
                wait_for_confirmation("Enter tries again: ")
            else:
                self.saved_count += 1
                return
