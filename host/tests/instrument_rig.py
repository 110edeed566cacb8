"""One virtual instrument on a loopback socket, loaded by resistors, and the driver that reaches it."""

import contextlib

from saberkit.instruments import open_instrument
from saberkit.virtual.faults import FaultSet
from saberkit.virtual.instruments import FAULTS, MODELS, make_instrument
from saberkit.virtual.server import Server
from saberkit.virtual.timeline import Timeline
from saberkit.virtual.wiring import OperatingPoint, SourceState

PATIENT_S = 20.0  # never runs out on a busy machine
BRIEF_S = 0.02  # for a reply that is known to be lost


def models(*kinds):
    return [name for name, model in MODELS.items() if model.kind in kinds]


def scpi_smus():
    return [name for name in models("smu") if not name.startswith("26")]


def low_range(ammeter):
    """The 1 mA range, or the lowest of a meter that has none."""
    return next(each for each in ammeter.ranges if each.full_scale_a >= 1e-3)


class Resistor:
    def __init__(self, ohm=6000.0):
        self.ohm = ohm
        self.burden_ohm = 0.0
        self.state = SourceState()
        self.history = []

    def drive(self, state):
        self.state = state
        self.history.append(state)

    def insert_meter(self, burden_ohm):
        self.burden_ohm = burden_ohm

    def observe(self):
        wanted_a = self.state.on * self.state.voltage_v / (self.ohm + self.burden_ohm)
        current_a = min(wanted_a, self.state.current_limit_a)
        volts = current_a * (self.ohm + self.burden_ohm)
        return OperatingPoint(volts, volts, current_a, current_a < wanted_a)


class Connector:
    def drive(self, on, freq_hz, level_dbm):
        self.on, self.freq_hz, self.level_dbm = on, freq_hz, level_dbm


class Panel:
    """A virtual instrument, typed at directly."""

    def __init__(self, model, seed=1, load_f=0.0):
        self.timeline = Timeline()
        self.faults = FaultSet(FAULTS)
        self.loads = {1: Resistor(), 2: Resistor()}
        self.load = self.loads[1]
        self.connector = Connector()
        self.device = make_instrument(
            model,
            clock=self.timeline,
            faults=self.faults,
            seed=seed,
            name="core",
            rails=self.loads,
            clock_input=self.connector,
            load_f=load_f,
        )

    def say(self, *messages):
        """The reply to the last message, or None."""
        replies = [self.device.receive(message.encode() + b"\n") for message in messages]
        return replies[-1].decode().strip() if replies[-1] else None

    def error(self):
        query = "print(errorqueue.next())" if "Model 26" in self.device.identity else "SYST:ERR?"
        return int(float(self.say(query).replace(",", " ").split()[0]))


class Rig(Panel, contextlib.ExitStack):
    def __init__(self, model, seed=1, load_f=0.0):
        Panel.__init__(self, model, seed, load_f)
        contextlib.ExitStack.__init__(self)
        self.transcript = []
        self.warnings = []
        self.server = Server(self.timeline)
        self.resource = f"TCPIP::127.0.0.1::{self.server.listen(self.device)}::SOCKET"
        self.server.start()
        self.callback(self.server.raise_failure)
        self.callback(self.server.stop)

    def now(self):
        return self.timeline.now()

    def sleep(self, seconds):
        self.server.sleep(seconds)

    def warn(self, message):
        self.warnings.append(message)

    def open(self, timeout_s=PATIENT_S, resource=None, **options):
        options.setdefault("transcript", self.transcript.append)
        instrument = open_instrument(
            resource or self.resource,
            clock=self,
            attendant=self,
            timeout_s=timeout_s,
            label="core supply",
            **options,
        )
        self.callback(instrument.close)
        return instrument

    def sent(self):
        return [line.split(" > ")[1] for line in self.transcript if " > " in line]
