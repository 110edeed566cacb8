"""What the virtual bench itself costs: starting one, and a long loop against a short one."""

import statistics
import time

from saberkit.chip import Target
from saberkit.tester import ClockSource, Tester
from saberkit.virtual import VirtualBench

STARTS = 200
LOOPS = 20


def start_ms() -> float:
    began = time.process_time()
    for seed in range(STARTS):
        with VirtualBench("sim:model", seed=seed):
            pass
    return 1000 * (time.process_time() - began) / STARTS


def loop_cost_ratio(backend: str) -> float:
    """The CPU time of a loop of 1000 s at 700 MHz, over that of a loop of 1 ms."""
    job = Target().official_job("encaps", 0)
    with VirtualBench(backend) as virtual, Tester.open(virtual.config.tester.port, virtual.clock) as tester:
        virtual.power_up(1.2, 700e6)
        tester.set_link_timeout(3600)
        tester.enable_pins(True)
        tester.set_clk2(ClockSource.GENERATOR, 700e6)
        tester.point(job, 0.01)

        def cost(seconds: float) -> float:
            began = time.process_time()
            tester.loop_start(job.opcode)
            virtual.clock.sleep(seconds)
            if not tester.loop_stop(0.01).looped:
                raise SystemExit(f"the loop on {backend} stopped early")
            return time.process_time() - began

        return statistics.median(cost(1000) / cost(0.001) for _ in range(LOOPS))


def main() -> None:
    print(f"sim:model starts and stops in {start_ms():.1f} ms of CPU time")
    for backend in sorted({"sim:model", VirtualBench("sim").backend}):
        ratio = loop_cost_ratio(backend)
        print(f"{backend}: a loop a million times as long costs {ratio:.2f} times the CPU time")


if __name__ == "__main__":
    main()
