"""Making resources safe, in order, whatever state the bench and its links are in."""

import time
from collections.abc import Collection, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import partial

from saberkit.bench.devices import Devices
from saberkit.bench.lanes import PATIENCE_S, Errand
from saberkit.bench.order import PINS
from saberkit.bench.rails import Rail
from saberkit.bench.resources import Resource
from saberkit.clock import Clock

_TRIES = 2


def shut_down(
    resources: Sequence[Resource],
    devices: Devices,
    clock: Clock,
    release_s: float,
    given_up: Collection[str] = (),
) -> dict[str, str]:
    """Make `resources` safe, last first. Returns the cause for each role that could not be confirmed so.

    Every step is tried however the earlier ones went. An instrument that is slow to answer is left to try
    on its own thread while the rest go off, and is waited for at the end, unless it was `given_up` before.

    The pins are released before the generator goes off, which parks the clock input. A tester that does not
    answer releases them by itself after `release_s`, and the rails wait for that.
    """
    began_s = time.monotonic()
    errands: dict[str, Errand] = {}
    pins = next((devices.errand(PINS, one.make_safe) for one in resources if one.role == PINS), None)
    for resource in reversed([one for one in resources if one.role != PINS]):
        if pins and release_s and isinstance(resource, Rail):
            if _failure(pins, began_s + release_s):
                with suppress(Exception):
                    clock.sleep(release_s)
            release_s = 0
        errands[resource.role] = devices.errand(resource.role, partial(_make_safe, resource))
    if pins:
        errands[PINS] = pins
    causes = {
        role: _failure(errand, began_s + (PATIENCE_S if role in given_up else devices.longest_s(role)))
        for role, errand in errands.items()
    }
    for errand in errands.values():
        errand.cancel()  # one that has yet to start must not act on a bench that has since come up again
    if not devices.has_own_link:
        causes.pop(PINS, None)  # the tester has released them, or never drove them
    return {role: cause for role, cause in causes.items() if cause}


def _make_safe(resource: Resource) -> None:
    for _ in range(_TRIES - 1):
        with suppress(Exception):
            return resource.make_safe()
    return resource.make_safe()


def _failure(errand: Errand, deadline_s: float) -> str | None:
    if wait([errand], max(0.0, deadline_s - time.monotonic())).not_done:
        return "it does not answer"
    error = errand.exception()
    return None if error is None else str(error) or type(error).__name__
