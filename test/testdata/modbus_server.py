"""Serves Modbus units 1 to 3 with pymodbus 3.0: `rtu DEVICE` or `tcp PORT`."""

import asyncio
import sys

from pymodbus.constants import Endian
from pymodbus.datastore import ModbusSequentialDataBlock, ModbusServerContext, ModbusSlaveContext
from pymodbus.framer.rtu_framer import ModbusRtuFramer
from pymodbus.payload import BinaryPayloadBuilder
from pymodbus.server.async_io import ModbusSerialServer, ModbusTcpServer

# Byte order and word order of ABCD, CDAB, BADC and DCBA.
ORDERS = [
    (Endian.Big, Endian.Big),
    (Endian.Big, Endian.Little),
    (Endian.Little, Endian.Big),
    (Endian.Little, Endian.Little),
]


def unit(address):
    """Input registers hold six words for each order; holding 0 and 1, two integers; coils and discrete inputs, ten bits."""
    inputs = []
    for byteorder, wordorder in ORDERS:
        builder = BinaryPayloadBuilder(byteorder=byteorder, wordorder=wordorder)
        builder.add_32bit_float(21.7)
        builder.add_32bit_int(-123456)
        builder.add_32bit_uint(4000000001)
        inputs += builder.to_registers()
    return ModbusSlaveContext(
        ir=ModbusSequentialDataBlock(0, inputs),
        hr=ModbusSequentialDataBlock(0, [600 + address, 0x10000 - 100]),
        co=ModbusSequentialDataBlock(0, [1, 0, 0, 0, 0, 0, 0, 0, 0, 1]),
        di=ModbusSequentialDataBlock(0, [0, 1, 1, 1, 1, 1, 1, 1, 1, 0]),
        zero_mode=True,
    )


async def main(kind, where):
    units = ModbusServerContext(slaves={address: unit(address) for address in (1, 2, 3)}, single=False)
    if kind == "rtu":
        server = ModbusSerialServer(units, ModbusRtuFramer, port=where, baudrate=9600, ignore_missing_slaves=True)
        await server.start()
    else:
        server = ModbusTcpServer(units, address=("127.0.0.1", int(where)), allow_reuse_address=True, ignore_missing_slaves=True)
        serving = asyncio.create_task(server.serve_forever())
        await asyncio.wait([server.serving, serving], return_when=asyncio.FIRST_COMPLETED)
    print("serving", flush=True)
    await asyncio.Event().wait()


asyncio.run(main(*sys.argv[1:]))
