from pathlib import Path

from strategy.motion.keyframes import Track

TAP = Path(__file__).with_name("tap.txt")  # A right-footed kick that ends standing.


def format_export(name="HeadYaw", times="[0.5, 1]", keys="[0.2, 0]"):
    return f'names.append("{name}")\ntimes.append({times})\nkeys.append({keys})\n'


def cut_keyframes(keyframes, end_s):
    """Return the keys up to `end_s`."""
    counts = {name: sum(time <= end_s for time in track.times) for name, track in keyframes.items()}
    return {
        name: Track(track.times[: counts[name]], track.angles[: counts[name]])
        for name, track in keyframes.items()
    }
