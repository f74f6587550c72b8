"""The NAO's joints and gait, and keyframe motions within their limits."""
