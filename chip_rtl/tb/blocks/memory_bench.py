"""The crossbar of the 64-bit memory."""

import cocotb
from blocks.ports import edge, fields, rng, settle

CLIENTS = 5
ADDRESSES = [0, 255, 256, 511, 512, 767, 768, 1023]


def write_access(address, word):
    return fields((0b11, 2), (address, 10), (word, 64))


@cocotb.test()
async def each_bank_serves_its_first_client(dut):
    dut.clk_i.value = dut.test_en_i.value = dut.running_i.value = dut.sequencer_i.value = dut.host_i.value = 0
    for level in (0, 1):
        dut.rst_ni.value = level
        await edge(dut)
    memory = {address: rng.getrandbits(64) for address in ADDRESSES}
    for address, word in memory.items():
        dut.host_i.value = write_access(address, word)
        await edge(dut)

    dut.running_i.value = 1
    for _ in range(400):
        # The host's writes must go nowhere while the chip runs.
        dut.host_i.value = write_access(rng.choice(ADDRESSES), 0)
        requests = {client: rng.choice(ADDRESSES) for client in range(CLIENTS) if rng.random() < 0.6}
        for client in range(CLIENTS):
            dut.request_i[client].value = (
                1024 + requests[client] if client in requests else rng.randrange(1024)
            )
        dut.wdata_i.value = word = rng.getrandbits(64)
        await settle()
        winners = {address // 256: client for client, address in reversed(requests.items())}.values()
        assert dut.grant_o.value == sum(1 << client for client in winners)
        await edge(dut)
        for client in winners:
            if client == 0:
                memory[requests[0]] = word
            else:
                assert dut.rdata_o[client].value == memory[requests[client]]
