"""The names that users choose between. This module imports nothing, so `--help` stays quick."""

OPERATIONS = ("keygen", "encaps", "decaps")
VARIANTS = ("lightsaber", "saber", "firesaber")
# What `--core` chooses between, in the order of the RTL's `Core` parameter. Elsewhere "core" is the rail.
DESIGNS = ("schoolbook", "wide", "toomcook", "karatsuba")
CORES = DESIGNS  # its released name
PROFILES = ("saberkit", "published")
ERRATA = ("e1", "e2", "e3")
