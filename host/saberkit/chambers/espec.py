"""Espec's P-300 and SCP-220 controllers, and the SH and SU bench-top chambers that share their commands."""

from saberkit.chambers.driver import ChamberDriver, celsius

_AFTER_QUERY_S = 0.3
_AFTER_SETTING_S = 0.5


def _temperatures(reply: str) -> tuple[float, float]:
    air_c, set_point_c, _high_alarm_c, _low_alarm_c = map(celsius, reply.split(","))
    return air_c, set_point_c


def _acknowledgement(reply: str) -> str:
    if not reply.startswith(("OK:", "NA:")):
        raise ValueError(f"{reply!r} is neither OK nor NA")
    return reply


class Espec(ChamberDriver):
    driver = "espec"
    termination = "crlf"

    def identify(self) -> str:
        self.sample()  # any instrument answers `ROM?` with something, but only these with four temperatures
        return f"ESPEC,{self.line.ask('ROM?', str, _AFTER_QUERY_S)}"

    def command(self, set_point_c: float) -> None:
        for setting in (f"TEMP, S{set_point_c:.1f}", "MODE,CONSTANT"):
            reply = self.line.ask(setting, _acknowledgement, _AFTER_SETTING_S)
            if reply.startswith("NA:"):
                raise self.line.error(
                    f"refused `{setting}`: {reply[3:]}. Check its alarm limits and its remote protection"
                )

    def sample(self) -> tuple[float, float]:
        return self.line.ask("TEMP?", _temperatures, _AFTER_QUERY_S)
