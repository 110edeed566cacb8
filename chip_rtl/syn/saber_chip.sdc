# Timing constraints of saber_chip, in nanoseconds and picofarads. docs/tape-out.md explains them.
# They name only ports and clocks, so they hold for any netlist, flat or not.

# Set any of these before reading the file to change it.
foreach {name value} {
    clk2_period 5.0
    clk1_period 50.0
    pin_skew 10.0
    setup_uncertainty 0.1
    hold_uncertainty 0.05
    clock_transition 0.1
    input_transition 0.2
    output_load 0.05
} {
    if {![info exists $name]} {
        set $name $value
    }
}

create_clock -name clk1 -period $clk1_period [get_ports clk1]
create_clock -name clk2 -period $clk2_period [get_ports clk2]
set_clock_uncertainty -setup $setup_uncertainty [all_clocks]
set_clock_uncertainty -hold $hold_uncertainty [all_clocks]
set_clock_transition $clock_transition [all_clocks]

set serial_inputs [get_ports {rst lad1 lad2 addr din addr_ready}]
set core_inputs [get_ports {start cont we crypto_op_1 crypto_op_2 crypto_op_3}]
set_input_transition $input_transition $serial_inputs
set_input_transition $input_transition $core_inputs
set_load $output_load [all_outputs]

# The tester changes these as clk1 falls, give or take the skew of the board. rst is among them because
# its release must meet recovery and removal at the flip-flops on clk1.
set_input_delay -clock clk1 -clock_fall -max $pin_skew $serial_inputs
set_input_delay -clock clk1 -clock_fall -min -$pin_skew $serial_inputs

# On clk2, rst reaches nothing but the reset synchronizers.
set_false_path -from [get_ports rst] -to [get_clocks clk2]

# These are asynchronous. Each ends at the first flip-flop of a synchronizer, and the limit of one period
# keeps the code from trailing start.
set_input_delay -clock clk2 0 $core_inputs
set_false_path -hold -from $core_inputs

# The tester samples dout before clk1 falls, and done whenever it likes.
set_output_delay -clock clk1 -clock_fall -max $pin_skew [get_ports dout]
set_output_delay -clock clk1 -min 0 -add_delay [get_ports dout]
set_output_delay -clock clk2 0 [get_ports done]

# The clocks are unrelated, but the paths between them are not false. The latched address and word must
# reach the memory before their toggle has passed its synchronizer, which takes at least two periods.
# The word that was read has until the fourth clk1 edge of a read, and is given one period.
set_max_delay $clk2_period -from [get_clocks clk1] -to [get_clocks clk2]
set_max_delay $clk1_period -from [get_clocks clk2] -to [get_clocks clk1]
set_false_path -hold -from [get_clocks clk1] -to [get_clocks clk2]
set_false_path -hold -from [get_clocks clk2] -to [get_clocks clk1]
