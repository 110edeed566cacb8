serial_port.sv
checksum_chip.sv
