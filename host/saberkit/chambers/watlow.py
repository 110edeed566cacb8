"""Watlow's F4T controller, on port 5025. Its first control loop is taken to be the air's temperature."""

from saberkit.chambers.driver import ChamberDriver, celsius

_LOOP = ":SOURCE:CLOOP1"
_PAUSE_S = 0.2  # it drops a command that follows another at once


def _identity(reply: str) -> str:
    if "F4T" not in reply:
        raise ValueError(f"{reply!r} is not a Watlow F4T")
    return reply.replace('"', "")


def _is_fahrenheit(reply: str) -> bool:
    if reply.strip('"').upper() not in ("C", "F"):
        raise ValueError(f"{reply!r} is no unit of temperature")
    return "F" in reply.upper()


class WatlowF4T(ChamberDriver):
    driver = "f4t"

    def identify(self) -> str:
        return self.line.ask("*IDN?", _identity)

    def command(self, set_point_c: float) -> None:
        # The link has its own unit, apart from the display's. Other programs may rely on it, so it stays.
        value = set_point_c * 1.8 + 32 if self._in_fahrenheit() else set_point_c
        self.line.send(":PROGRAM:SELECTED:STATE STOP", _PAUSE_S)
        self.line.send(f"{_LOOP}:SPOINT {value:.2f}", _PAUSE_S)

    def sample(self) -> tuple[float, float]:
        air, set_point = (self.line.ask(f"{_LOOP}:{name}?", celsius) for name in ("PVALUE", "SPOINT"))
        if self._in_fahrenheit():
            return round((air - 32) / 1.8, 2), round((set_point - 32) / 1.8, 2)
        return air, set_point

    def _in_fahrenheit(self) -> bool:
        return self.line.ask(":UNIT:TEMPERATURE?", _is_fahrenheit)
