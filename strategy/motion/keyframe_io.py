"""Reads a keyframe file: a Choregraphe export or a Webots motion."""

import logging
from pathlib import Path

from strategy.motion import webots
from strategy.motion.choregraphe import parse_choregraphe_export
from strategy.motion.keyframes import Keyframes
from strategy.support.errors import UserError
from strategy.support.files import read_limited

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 1024 * 1024


def read_keyframes(path: Path) -> Keyframes:
    """Return the keys as the file has them, and log how the robot's playback will differ."""
    # Imported here, so that reading a profile without keyframes does not load NumPy.
    from strategy.motion.playback import prepare_playback

    # The keys are ASCII, whatever the encoding of the comments.
    text = read_limited(path, MAX_FILE_BYTES).decode("utf-8-sig", "replace")
    is_webots = text.lstrip().startswith(webots.HEADER)
    try:
        keyframes = (webots.parse_webots_motion if is_webots else parse_choregraphe_export)(text)
        adjustments = prepare_playback(keyframes).adjustments
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    for adjustment in adjustments:
        logger.info("%s: %s.", path, adjustment)
    return keyframes
