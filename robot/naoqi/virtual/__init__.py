"""A virtual NAO: NAOqi's services over real libqi, with a kinematic body and a ball.

It follows the NAOqi 2.8 manual, and has no dynamics. It runs in the host's `qi` runtime, and is not
deployed to robots. Methods in camel case are NAOqi's API.
"""
