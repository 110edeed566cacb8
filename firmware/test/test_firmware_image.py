"""The Cortex-M4 image itself, and the strictness of the emulator that runs it."""

from contextlib import contextmanager

import pytest

from saberkit.chip import Target
from saberkit.errors import BenchError
from saberkit.tester import ClockSource, Oscillator, Tester, protocol
from saberkit.tester.protocol import LAYOUTS, REPLY_HEADER, REQUEST_HEADER, Command, Status
from saberkit.virtual import elf
from saberkit.virtual.bench import VirtualBench
from saberkit.virtual.elf import build
from saberkit.virtual.elf.image import FLASH_BYTES, RAM_BYTES

RCC, FLASH, GPIOA, GPIOB, GPIOC = 0x40023800, 0x40023C00, 0x40020000, 0x40020400, 0x40020800
TIM1, USART2, DMA1_STREAM5, IWDG, DWT = 0x40010000, 0x40004400, 0x40026088, 0x40003000, 0xE0001000
ADC1 = 0x40012000

FORGETTABLE = {
    "GPIOA clock": (RCC + 0x30, 1 << 0),
    "GPIOB clock": (RCC + 0x30, 1 << 1),
    "GPIOC clock": (RCC + 0x30, 1 << 2),
    "DMA1 clock": (RCC + 0x30, 1 << 21),
    "USART2 clock": (RCC + 0x40, 1 << 17),
    "TIM1 clock": (RCC + 0x44, 1 << 0),
    "ADC1 clock": (RCC + 0x44, 1 << 8),
    "ADC prescaler": (ADC1 + 0x304, 3 << 16),
    "ADC on": (ADC1 + 0x08, 1),
    "core sense as analog": (GPIOA, 3),
    "APB1 divider": (RCC + 0x08, 7 << 10),
    "flash wait states": (FLASH, 7),
    "cycle counter": (DWT, 1),
    "trace enable": (0xE000EDFC, 1 << 24),
    "watchdog reload": (IWDG, 0x2222),
    "din as output": (GPIOC, 3 << 10),
    "rst as output": (GPIOC, 3 << 2),
    "io_enable as output": (GPIOB, 3 << 24),
    "clk2 function": (GPIOA + 0x24, 15),
    "TX function": (GPIOA + 0x20, 15 << 8),
    "RX mode": (GPIOA, 3 << 6),
    "TIM1 main output": (TIM1 + 0x44, 1 << 15),
    "USART2 DMA request": (USART2 + 0x14, 1 << 6),
    "DMA channel": (DMA1_STREAM5, 7 << 25),
    "DMA circular mode": (DMA1_STREAM5, 1 << 8),
}


@pytest.fixture(scope="module")
def image(need):
    need("verilator")
    need("arm-none-eabi-gcc")
    return build.build_image()


@pytest.fixture
def emulate(image, monkeypatch):
    """Starts a powered bench, and gives it together with its MCU."""
    mcus, make = [], elf.EmulatedTester

    @contextmanager
    def start(**options):
        monkeypatch.setattr(
            elf, "EmulatedTester", lambda chip: mcus.append(make(chip, **options)) or mcus[-1]
        )
        with VirtualBench("sim:elf") as bench:
            bench.power_up(1.2, None)
            yield bench, mcus[-1]
            assert bench.abuses == bench.near_misses == []

    return start


def frame(sequence, command, *fields, tail=b""):
    payload = LAYOUTS[command].request.pack(*fields) + tail
    return protocol.encode_frame(REQUEST_HEADER.pack(sequence, command) + payload)


def replies(mcu, *frames):
    """Goes straight to the idle MCU, so that silence needs no waiting."""
    bodies = protocol.FrameReader().feed(mcu.receive(b"".join(frames)))
    return [(REPLY_HEADER.unpack_from(body)[1], body[REPLY_HEADER.size :]) for body in bodies if body]


def works(mcu):
    word = 0x0123456789ABCDEF
    requests = [
        (Command.HELLO,),
        (Command.SET_CLK2, ClockSource.MCU, 1_000_000),
        (Command.ENABLE_PINS,),
        (Command.MONITOR,),
        (Command.FILL, 3, 1, word),
        (Command.RUN, 0, 1_500_000),
        *[(Command.PING,)] * 500,
        # Without a reset in between, the second count finds done high already.
        *[(Command.COUNT_CYCLES, Target().official_job("keygen", 0).opcode, 10_000)] * 2,
        (Command.READ, 3, 1),
    ]
    answers = [replies(mcu, frame(sequence, *request)) for sequence, request in enumerate(requests)]
    counted = answers[-2] == answers[-3] != [(Status.OK, bytes(4))]
    core_is_seen = any(
        payload and LAYOUTS[Command.MONITOR].reply.unpack(payload)[2] for _, payload in answers[3]
    )
    return counted and core_is_seen and answers[-1] == [(Status.OK, protocol.pack_words([word]))]


def test_the_check_for_forgotten_settings_passes_when_none_is(emulate):
    with emulate() as (_, mcu):
        assert works(mcu)


@pytest.mark.parametrize("setting", FORGETTABLE)
def test_a_forgotten_setting_fails_as_it_would_on_the_board(emulate, setting):
    try:
        with emulate(forgotten=FORGETTABLE[setting]) as (_, mcu):
            assert not works(mcu)
    except BenchError as error:
        assert "crashed" in str(error) and setting in ("APB1 divider", "ADC prescaler", "flash wait states")


def test_without_an_external_clock_it_falls_back_and_says_so(emulate):
    with emulate(has_hse=False) as (bench, _), Tester.open(bench.config.tester.port, bench.clock) as tester:
        assert tester.greeting.oscillator is Oscillator.HSI and tester.greeting.timebase_tolerance >= 0.01
        tester.set_clk2(ClockSource.MCU, 10e6)
        tester.enable_pins(True)
        assert tester.point(Target().official_job("keygen", 0), 0.1)[1].wrong_bits == 0


def test_losing_the_external_clock_resets_it_onto_its_own(emulate):
    with emulate() as (_, mcu):
        replies(mcu, frame(0, Command.HELLO))
        mcu.stop_hse()
        assert replies(mcu, frame(1, Command.PING)) == [(Status.NOT_GREETED, b"")]
        ((_, greeting),) = replies(mcu, frame(2, Command.HELLO))
        assert LAYOUTS[Command.HELLO].reply.unpack(greeting)[2] == Oscillator.HSI


def test_the_ring_holds_every_retry_that_arrives_while_the_pins_are_driven(emulate):
    with emulate() as (_, mcu):
        setup = [(Command.HELLO,), (Command.SET_CLK1, 10_000), (Command.SET_CLK2, ClockSource.MCU, 10**6)]
        for sequence, request in enumerate([*setup, (Command.ENABLE_PINS,)]):
            replies(mcu, frame(sequence, *request))
        waiting = [
            frame(100 + n, Command.PING, tail=bytes([n]) * 240) for n in range(2 * protocol.MAX_ATTEMPTS)
        ]
        answers = replies(mcu, frame(99, Command.FILL, 0, 1024, 0), *waiting)
        assert answers[1:] == [(Status.OK, bytes([n]) * 240) for n in range(len(waiting))]


def test_it_fits_and_its_stack_stays_within_the_bound(emulate, image):
    assert len(image.flash) < FLASH_BYTES and image.ram_bytes < RAM_BYTES
    with emulate() as (bench, mcu), Tester.open(bench.config.tester.port, bench.clock) as tester:
        tester.set_clk2(ClockSource.MCU, 10e6)
        tester.enable_pins(True)
        tester.point(Target().official_job("keygen", 0), 0.1)
        tester.write(0, tester.read(0, 30))
        assert 500 < mcu.stack_used_bytes <= image.worst_stack_bytes() < image.stack_reserve_bytes / 2


def test_the_emulated_image_cannot_be_uploaded(image):
    assert not 0x0800_0000 <= image.origin < 0x0800_0000 + FLASH_BYTES
    assert not [path for path in image.path.parent.iterdir() if path.suffix in (".bin", ".hex")]
    with pytest.raises(BenchError, match="can only be built"):
        build.pio_run(image.path.parents[3], "--target", "upload")
