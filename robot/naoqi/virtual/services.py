"""The services other than ALMotion and ALRobotPosture."""

from typing import Any

import qi

from robot.naoqi.virtual.body import Body, Subscriber
from robot.naoqi.virtual.rules import Service, naoqi_method


@qi.multiThreaded()
class ALMemory(Service):
    @naoqi_method([str])
    def getListData(self, body: Body, keys: list[str]) -> list[Any]:
        with body.lock:
            return [body.memory.get(key) for key in keys]

    @naoqi_method(str)
    def getData(self, body: Body, key: str) -> Any:
        if key not in body.memory:
            raise RuntimeError(f"ALMemory has no key {key}")
        return body.memory[key]

    @naoqi_method(str, object)
    def insertData(self, body: Body, key: str, value: Any) -> None:
        with body.lock:
            body.memory[key] = value
            body.record("stored", key=key, value=value if isinstance(value, int) else None)

    @naoqi_method(str)
    def subscriber(self, body: Body, event: str) -> Subscriber:
        if not body.has_events:
            raise RuntimeError("this version has no subscribers")
        return body.subscribers.setdefault(event, Subscriber())


@qi.multiThreaded()
class ALAutonomousLife(Service):
    @naoqi_method()
    def getState(self, body: Body) -> str:
        return body.life

    @naoqi_method(("solitary", "interactive", "safeguard", "disabled"), moves=True)
    def setState(self, body: Body, state: str) -> None:
        with body.lock:
            body.set_life(state)


@qi.multiThreaded()
class ALBattery(Service):
    @naoqi_method()
    def getBatteryCharge(self, body: Body) -> int:
        return body.battery


@qi.multiThreaded()
class ALSystem(Service):
    @naoqi_method()
    def systemVersion(self, _: Body) -> str:
        return "virtual"


@qi.multiThreaded()
class ALTextToSpeech(Service):
    @naoqi_method(str)
    def say(self, body: Body, text: str) -> None:
        body.record("speech", text=text)


@qi.multiThreaded()
class ALVideoDevice(Service):
    @naoqi_method((0, 1))
    def setActiveCamera(self, body: Body, camera: int) -> bool:
        body.camera = camera
        return True


@qi.multiThreaded()
class ALRedBallDetection(Service):
    @naoqi_method(str, int, float, optional=2)
    def subscribe(self, body: Body, *_: Any) -> None:
        body.is_detecting = True

    @naoqi_method(str)
    def unsubscribe(self, body: Body, _: str) -> None:
        body.is_detecting = False


SERVICES = (
    ALMemory,
    ALAutonomousLife,
    ALBattery,
    ALSystem,
    ALTextToSpeech,
    ALVideoDevice,
    ALRedBallDetection,
)
