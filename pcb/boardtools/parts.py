"""The parts that generated sheets are drawn with."""

from boardtools.sheet import Component

SOT23 = "Package_TO_SOT_SMD:SOT-23"

# 0603 and 0805, so that a carrier can be soldered by hand.
DECOUPLING = Component("Device:C", "100n", "Capacitor_SMD:C_0603_1608Metric", "Murata", "GRM188R71C104KA01D")
BULK = Component(
    "Device:C", "10u", "Capacitor_SMD:C_0805_2012Metric", "Samsung Electro-Mechanics", "CL21B106KOQNNNE"
)
KELVIN_TIE = Component("Device:NetTie_2", "Kelvin", "NetTie:NetTie-2_SMD_Pad0.5mm")
# KiCad has no symbol for it, and this one has the same three pins.
SENSOR = Component("Sensor_Temperature:MCP9700Ax-ETT", "TMP235", SOT23, "Texas Instruments", "TMP235A2DBZR")

# Its long tails stand above the carrier, as pins for a logic analyser.
SIGNAL_CONNECTOR = Component(
    "Connector_Generic:Conn_02x16_Odd_Even",
    "SIGNALS",
    "Connector_PinSocket_2.54mm:PinSocket_2x16_P2.54mm_Vertical",
    "Samtec",
    "SSQ-116-03-G-D",
)
POWER_CONNECTOR = Component(
    "Connector_Generic:Conn_01x16",
    "POWER",
    "Connector_PinHeader_2.54mm:PinHeader_1x16_P2.54mm_Vertical",
    "Samtec",
    "TSW-116-07-G-S",
)
