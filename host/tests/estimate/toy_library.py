"""An invented cell library with round figures, so that results can be worked by hand.

At 1 V every input pin is 2 fF, and every delay is the cell's own plus 5 ps for each fF of load.
"""

LOGIC = {  # area in µm², own delay in ns, function
    "INV": (4, 0.02, "!A"),
    "BUF": (6, 0.05, "A"),
    "NAND2": (6, 0.03, "!(A B)"),
    "NOR2": (6, 0.04, "(A+B)'"),
    "XOR2": (12, 0.08, "A^B"),
    "MUX2": (14, 0.09, "(A&!S)|(B&S)"),
}
LOADS_PF = (0, 0.05, 0.5)


def _by_load(kind, base, per_pf=0.0):
    row = ", ".join(f"{base + per_pf * load:g}" for load in LOADS_PF)
    template = "energy" if kind.endswith("power") else "delay"
    return f'{kind} ({template}) {{ values ( \\\n "{row}", \\\n "{row}"); }}'


def _scalars(kind, rise, fall):
    return f'rise_{kind} (scalar) {{ values ("{rise}"); }} fall_{kind} (scalar) {{ values ("{fall}"); }}'


def _power(rise_pj, fall_pj, when=None):
    condition = f'when : "{when}";' if when else ""
    return f"internal_power () {{ {condition} {_scalars('power', rise_pj, fall_pj)} }}"


def _input(name, *extra):
    return f"pin ({name}) {{ direction : input; capacitance : 0.002;\n" + "\n".join(extra) + "}\n"


def _setup(clock):
    constraint = _scalars("constraint", 0.1, 0.1)
    return f'timing () {{ related_pin : "{clock}"; timing_type : setup_rising; {constraint} }}'


def _arc(cause, delay, extra=""):
    tables = [_by_load(f"cell_{edge}", delay, 5) for edge in ("rise", "fall")]
    tables += [_by_load(f"{edge}_transition", 0.02, 5) for edge in ("rise", "fall")]
    return f'timing () {{ related_pin : "{cause}"; {extra}\n' + "\n".join(tables) + "}\n"


def _switching(cause, rise_pj, fall_pj):
    """Internal energy grows by 1 fJ for each 2 fF of load."""
    tables = _by_load("rise_power", rise_pj, 0.5) + _by_load("fall_power", fall_pj, 0.5)
    return f'internal_power () {{ related_pin : "{cause}"; {tables} }}\n'


def _output(name, function, *extra):
    return f'pin ({name}) {{ direction : output; function : "{function}";\n' + "\n".join(extra) + "}\n"


def _cell(name, area, *body):
    """Every cell leaks 1 nW for each µm²."""
    return f"cell ({name}) {{\narea : {area};\ncell_leakage_power : {area};\n" + "\n".join(body) + "}\n"


def _library(name, volts, celsius, *body):
    axes = (
        f'variable_2 : total_output_net_capacitance; index_1 ("0.01, 1"); index_2 ("{str(LOADS_PF)[1:-1]}");'
    )
    thresholds = "".join(
        f"{what}_threshold_pct_{edge} : {percent};\n"
        for what, percent in [("input", 50), ("output", 50), ("slew_lower", 20), ("slew_upper", 80)]
        for edge in ("rise", "fall")
    )
    head = f"""/* Invented for tests. */
library ({name}) {{
delay_model : table_lookup;
time_unit : "1ns";
voltage_unit : "1V";
leakage_power_unit : "1nW";
capacitive_load_unit (1, pf);
nom_voltage : {volts};
nom_temperature : {celsius};
{thresholds}
lu_table_template (delay) {{ variable_1 : input_net_transition; {axes} }}
power_lut_template (energy) {{ variable_1 : input_transition_time; {axes} }}
"""
    return head + "".join(body) + "}\n"


def standard_cells(name="toy", volts=1.0, celsius=25, slowness=1, without=()):
    cells = {}
    for cell, (area, delay, function) in LOGIC.items():
        pins = sorted(set(function) & set("ABS"))
        arcs = [_arc(pin, delay * slowness) + _switching(pin, 0.002, 0.004) for pin in pins]
        cells[cell] = _cell(cell, area, *map(_input, pins), _output("Y", function, *arcs))
    cells["DFF"] = _cell(
        "DFF",
        40,
        'ff (IQ, IQN) { clocked_on : "CK"; next_state : "D"; clear : "!RN"; }',
        _input("CK", "clock : true;", _power(0.012, 0.008, "!(D^Q)"), _power(0, 0.008, "D^Q")),
        _input("D", _setup("CK"), _power(0.005, 0.005)),
        _input("RN"),
        _output(
            "Q", "IQ", _arc("CK", 0.2 * slowness, "timing_type : rising_edge;"), _switching("CK", 0.02, 0.02)
        ),
    )
    cells["GATE"] = _cell(
        "GATE",
        20,
        'dont_use : true; clock_gating_integrated_cell : "latch_posedge";',
        'latch (IQ, IQN) { enable : "!CK"; data_in : "E"; }',
        _input("CK", "clock : true; clock_gate_clock_pin : true;", _power(0.003, 0.003)),
        _input("E", "clock_gate_enable_pin : true;", _setup("CK")),
        _output("G", "CK&IQ", "clock_gate_out_pin : true;", _arc("CK", 0.1), _switching("CK", 0.006, 0.006)),
    )
    return _library(name, volts, celsius, *(text for cell, text in cells.items() if cell not in without))


def ram_macro(address_bits, name="toy", volts=1.0, celsius=25):
    """64 bits wide. A read costs 30 pJ, a write 50 pJ and an idle edge 1 pJ; data comes after 2 ns."""
    cell = f"RAM{1 << address_bits}"
    types = "".join(
        f"type (bits{bits}) {{ base_type : array; data_type : bit; bit_width : {bits}; "
        f"bit_from : {bits - 1}; bit_to : 0; }}\n"
        for bits in (address_bits, 64)
    )

    def bus(name, bits, direction, *body):
        return f"bus ({name}) {{ bus_type : bits{bits}; direction : {direction};\n" + "\n".join(body) + "}\n"

    accesses = _power(30, 0, "MEN&REN") + _power(50, 0, "MEN&WEN") + _power(1, 0, "!MEN")
    body = _cell(
        cell,
        200 << address_bits,
        f"memory () {{ type : ram; address_width : {address_bits}; word_width : 64; }}",
        _input("CLK", "clock : true;", accesses),
        *(_input(pin, _setup("CLK")) for pin in ("MEN", "WEN", "REN")),
        bus("ADDR", address_bits, "input", "capacitance : 0.002;", _setup("CLK")),
        bus("DIN", 64, "input", "capacitance : 0.002; memory_write () { address : ADDR; clocked_on : CLK; }"),
        bus(
            "DOUT",
            64,
            "output",
            "memory_read () { address : ADDR; }",
            _arc("CLK", 2, "timing_type : rising_edge;"),
        ),
    )
    return _library(f"{cell}_{name}", volts, celsius, types, body)


def write_corner(folder, name="toy", volts=1.0, celsius=25, slowness=1):
    """Write the cells and two macros, and return the cells' file."""
    for bits in (6, 8):
        (folder / f"ram{1 << bits}_{name}.lib").write_text(ram_macro(bits, name, volts, celsius))
    path = folder / f"{name}.lib"
    path.write_text(standard_cells(name, volts, celsius, slowness))
    return path
