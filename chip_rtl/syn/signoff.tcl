# Prints the slack of every endpoint of netlist.v under saber_chip.sdc. signoff.py first sets `libraries`.
foreach library $libraries {
    read_liberty $library
}
read_verilog netlist.v
link_design saber_chip
source saber_chip.sdc

# An ideal clock has no pessimism to give back, but OpenSTA 2.0 credits the clock gates' delay.
set sta_crpr_enabled 0

proc print_ends {tag args} {
    foreach end [find_timing_paths -group_count 1000000 {*}$args] {
        set pin [get_full_name [[$end vertex] pin]]
        puts "$tag|[$end check_role]|$pin|[expr {[$end slack] * 1e9}]"
    }
}

print_ends max -path_delay max
print_ends min -path_delay min
print_ends pins -path_delay max -from $core_inputs

# Pins that are tied to a level count as unconstrained too, and are left out.
check_setup -verbose -no_clock -no_input_delay -no_output_delay -unconstrained_endpoints > untimed.txt
foreach {line name} [regexp -all -inline -line {^ +(\S+)$} [read [open untimed.txt]]] {
    set pin [sta::find_pin $name]
    if {$pin == "NULL" || [sta::pin_sim_logic_value $pin] == "X"} {
        puts "untimed $name"
    }
}
puts "timing finished"
