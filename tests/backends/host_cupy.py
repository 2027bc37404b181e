"""A stand-in for `cupy` that compiles CUDA text with g++ and runs its threads one by one.

It is as strict as CuPy about mixing host and device arrays, and stricter about a kernel's arguments.
"""

import ctypes
import functools
import re
import subprocess
import tempfile
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np

SHIM = """\
#define __global__
struct Index { unsigned x; } threadIdx, blockIdx, blockDim;
extern "C" double fabs(double), sqrt(double), floor(double), fma(double, double, double);
static long long __double_as_longlong(double x) { long long y; __builtin_memcpy(&y, &x, 8); return y; }
static double __longlong_as_double(long long x) { double y; __builtin_memcpy(&y, &x, 8); return y; }
"""
GUARD, POISON = 512, 1e300  # around every allocation, and in memory that was never written


class DeviceArray:
    """Only what the engine may ask of a device's array, all of which CuPy's has."""

    __array_ufunc__ = None

    def __init__(self, values):
        self.values, self.shape = values, values.shape

    def __array__(self, *args, **options):
        raise TypeError("a device array reaches the host only through get()")

    def __len__(self):
        return len(self.values)

    def __getitem__(self, key):
        return DeviceArray(self.values[key])

    def __setitem__(self, key, number):
        self.values[key] = float(number)

    def __add__(self, other):
        return DeviceArray(self.values + other.values)

    def reshape(self, *shape):
        return DeviceArray(self.values.reshape(*shape))

    def all(self):
        return self.values.all()

    def get(self):
        return self.values.copy()


@functools.cache
def build(source):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernel.so")
        command = ["g++", "-x", "c++", "-ffp-contract=off", "-shared", "-fPIC", "-o", library, "-"]
        subprocess.run(command, input=SHIM + source, text=True, check=True)
        return ctypes.CDLL(str(library))


class HostCupy:
    """The module. Its device has `memory` bytes; `launches` lists the number of chains in each launch."""

    def __init__(self, memory=1 << 30):
        self.free, self.launches = memory, []
        self.after_thread = lambda arguments: None
        runtime = SimpleNamespace(getDeviceCount=lambda: 1, memGetInfo=lambda: (self.free, memory))
        stream = SimpleNamespace(synchronize=lambda: None)
        self.cuda = SimpleNamespace(runtime=runtime, get_current_stream=lambda: stream)

    def get_default_memory_pool(self):
        return SimpleNamespace(free_bytes=lambda: 0)

    def empty(self, shape):
        size = int(np.prod(shape))
        if 8 * size > self.free:
            raise MemoryError("the device is full")
        padded = np.full(size + 2 * GUARD, POISON)
        self._take(8 * size)
        weakref.finalize(padded, self._take, -8 * size)
        return DeviceArray(padded[GUARD:-GUARD].reshape(shape))

    def _take(self, size):
        self.free -= size

    def asarray(self, values):
        assert values.flags.c_contiguous, "CuPy would keep this array's order, and a kernel ignores strides"
        copy = self.empty(values.shape)
        copy.values[...] = values
        return copy

    def concatenate(self, arrays, axis):
        return self.asarray(np.concatenate([array.values for array in arrays], axis))

    def RawKernel(self, code, name, options):
        return HostKernel(self, code, name)


class HostKernel:
    def __init__(self, module, code, name):
        self.module, self.code, self.name = module, code, name

    def compile(self):
        return build(self.code)

    def __call__(self, grid, block, arguments):
        library = self.compile()
        parameters = re.search(rf"{self.name}\((.*?)\)", self.code, re.DOTALL)[1].split(",")
        packed = [pack(argument, parameter) for argument, parameter in zip(arguments, parameters, strict=True)]
        in_block, of_block, size = (ctypes.c_uint.in_dll(library, n) for n in ("threadIdx", "blockIdx", "blockDim"))
        function, (blocks,), (size.value,) = library[self.name], grid, block
        for thread in reversed(range(blocks * size.value)):  # no order is promised
            of_block.value, in_block.value = divmod(thread, size.value)
            function(*packed)
            self.module.after_thread(arguments)
        for padded in (argument.values.base for argument in arguments if isinstance(argument, DeviceArray)):
            assert (padded[:GUARD] == POISON).all() and (padded[-GUARD:] == POISON).all(), "a write out of bounds"  # noqa: PT018
        self.module.launches.append(arguments[0].shape[1])


def pack(argument, parameter):
    if "double*" in parameter:
        assert argument.values.flags.c_contiguous
        return ctypes.c_void_p(argument.values.ctypes.data)
    assert (parameter.split()[0], type(argument)) == ("u64", np.uint64)
    return ctypes.c_uint64(argument)
