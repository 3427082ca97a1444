"""Element types, numbered as in TensorFlow's DataType."""

from functools import lru_cache

from .schema import pool

_REF_OFFSET = 100
_ENUM = pool().FindEnumTypeByName("tensorflow.DataType")
_FAMILIAR_NAMES = {"half": "float16", "float": "float32", "double": "float64"}


class DType(int):
    """A DataType number. It is a class so that an attribute can tell a type from an integer."""

    __slots__ = ()

    @classmethod
    def named(cls, name: str) -> "DType":
        """The type that `str` spells as `name`, such as `float32` or `int32_ref`."""
        return {str(cls(number)): cls(number) for number in _ENUM.values_by_number}[name]

    @property
    def is_ref(self) -> bool:
        return self > _REF_OFFSET

    @property
    def base(self) -> "DType":
        return DType(self - _REF_OFFSET) if self > _REF_OFFSET else self

    @property
    def ref(self) -> "DType":
        return self if self.is_ref or not self else DType(self + _REF_OFFSET)

    def __repr__(self) -> str:
        return _name_of(self)

    __str__ = __repr__


@lru_cache(maxsize=256)
def _name_of(dtype: DType) -> str:
    known = _ENUM.values_by_number.get(dtype.base)
    name = known.name.removeprefix("DT_").lower() if known else f"type{int(dtype.base)}"
    return _FAMILIAR_NAMES.get(name, name) + ("_ref" if dtype.is_ref else "")


UNKNOWN = DType(0)
FLOAT32 = DType(1)
FLOAT64 = DType(2)
INT32 = DType(3)
STRING = DType(7)
INT64 = DType(9)
BOOL = DType(10)
RESOURCE = DType(20)
VARIANT = DType(21)

# The NumPy type of each dtype that has one, and the field of a TensorProto that lists its values.
LAYOUTS = {
    "float16": ("float16", "half_val"),
    "bfloat16": ("float32", "half_val"),
    "float32": ("float32", "float_val"),
    "float64": ("float64", "double_val"),
    "complex64": ("complex64", "scomplex_val"),
    "complex128": ("complex128", "dcomplex_val"),
    "bool": ("bool", "bool_val"),
    "string": ("object", "string_val"),
    "int64": ("int64", "int64_val"),
    "uint32": ("uint32", "uint32_val"),
    "uint64": ("uint64", "uint64_val"),
    **{name: (name, "int_val") for name in ("int8", "int16", "int32", "uint8", "uint16")},
    **{f"q{name}": (name, "int_val") for name in ("int8", "int16", "int32", "uint8", "uint16")},
}
