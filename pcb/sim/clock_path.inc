* From the clock switch's common pin to the die. Parts carry their schematic references.
Cswitch_out common 0 0.9p
R605 common damped 33
Ltrack damped below 1.3n
* J504: 11 mm of pin between two grounds, with a plated hole at each end.
Cbelow below 0 0.5p
Tconnector below 0 above 0 z0=80 td=55p
Cabove above 0 0.3p
* The carrier's track, coplanar with its ground pour.
Tcarrier above 0 pin 0 z0=66 td={t_carrier}
Cpin pin 0 1p
* Estimates: a ZIF socket's contact is 4 nH longer than a plain one's. The package is unknown, so are
* l_package (plain contact, lead, bond wire and return) and c_die.
Lsocket pin lead {4n + l_package / 3}
Clead lead 0 0.5p
Lbond lead bond {2 * l_package / 3}
Rbond bond die 1
Cdie die 0 {c_die}
