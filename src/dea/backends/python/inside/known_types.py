"""Reads the well-known types that are not containers, and whose fields do not tell what they are."""

from __future__ import annotations

import posixpath
import sys
from _io import BufferedRandom, BufferedReader, BufferedWriter, FileIO, TextIOWrapper
from gc import get_referents
from types import FrameType, FunctionType, MethodType
from typing import Any, Callable

from .classes import (
    defines,
    filled,
    is_special,
    is_static,
    is_users,
    is_users_module,
    namespace_of,
    of_type,
    package_of,
)
from .containers import wrapper
from .files import file_named
from .scopes import ctypes, is_data  # type: ignore[attr-defined]
from .shapes import Plain, Reader, Recipe, Shape, all_atoms, record

_HEADER = object.__basicsize__
_BUFFERS = (BufferedReader, BufferedWriter, BufferedRandom)


def by_repr(name: str, base: Any) -> Reader:
    """Reads an immutable value whose repr is all there is to it."""
    return Reader(Shape(name), label=lambda value: Plain(base.__repr__(value)))


def handle(name: str, base: Any = None, words: Callable[[Any], str] = lambda _: "") -> Reader:
    """Reads something that is compared by identity. `words` may add its own name, or a state that is safe to ask."""
    return Reader(Shape(name), label=lambda value: Plain(f"<{name}{words(value)}>"), by_identity=True)


def _named(name: str, base: Any) -> Reader:
    return handle(name, base, lambda value: f" {base.__dict__['__name__'].__get__(value)}")


def _builtin(name: str, base: Any) -> Reader:
    return _named("builtin", base)._replace(shape=Shape(name))


def _method(name: str, base: Any) -> Reader:
    def words(value: MethodType) -> str:
        return f" {value.__func__.__name__}" if type(value.__func__) is FunctionType else ""

    return handle(name, base, words)


def _function(name: str, base: Any) -> Reader:
    return _named(name, base)._replace(is_users=lambda function: file_named(function.__code__.co_filename).user)


def _module(name: str, base: Any) -> Reader:
    def variables(module: Any) -> dict[str, Any]:
        names = namespace_of(module) if is_users_module(module) else {}
        return {key: it for key, it in list(names.items()) if is_data(key, it)}

    reader = handle("module", base, lambda module: f" {namespace_of(module).get('__name__')}")
    return reader._replace(shape=Shape(name), read=record(name, variables).read, is_users=is_users_module)


def _class(name: str, base: Any) -> Reader:
    def variables(kind: type) -> dict[str, Any]:
        found = _class_namespace(kind).items()
        return {key: it for key, it in found if type(it) is not FunctionType and _is_class_data(key, it)}

    def label(kind: type) -> Plain:
        """Its state is the identity of its methods, if it is the user's, so that one that is replaced is a change."""
        found = _class_namespace(kind).values() if is_users(kind) else ()
        methods = [id(it) for it in found if type(it) is FunctionType or _is_descriptor(it)]
        return Plain(f"<class {of_type(kind, '__name__')}>", state=methods)

    return Reader(Shape(name), record(name, variables).read, label, by_identity=True, is_users=is_users)


def _class_namespace(kind: type) -> dict[str, Any]:
    """Joins the namespaces of a class and its bases. For a class of the user's, a library's bases are left out."""
    bases = [it for it in of_type(kind, "__mro__") if not is_static(it)]
    names: dict[str, Any] = {}
    for base in reversed(list(filter(is_users, bases)) or bases):
        names.update(of_type(base, "__dict__"))
    return names


def _is_descriptor(value: Any) -> bool:
    return not all_atoms([value]) and defines(type(value), "__get__") is not None


def _is_class_data(name: str, value: Any) -> bool:
    """Leaves out methods and properties, and what a framework notes on a class, such as a model's `_meta`."""
    if is_special(name) or name == "_abc_impl" or _is_descriptor(value):
        return False
    package = str(of_type(type(value), "__module__")).partition(".")[0]
    file = namespace_of(sys.modules[package]).get("__file__") if name[:1] == "_" and package in sys.modules else None
    return not (type(file) is str and "-packages" in file)


def _enum(name: str, base: Any) -> Reader:
    fields = base.__dict__["__dict__"].__get__

    def label(member: Any) -> Plain:
        word, value = fields(member).get("_name_"), fields(member).get("_value_")
        if type(word) is str and all(map(str.isidentifier, word.split("|"))):
            return Plain("|".join(f"{name}.{flag}" for flag in word.split("|")))
        return Plain(value, name + "(%s)") if all_atoms([value]) else Plain(f"<{name}>", state=id(member))

    return Reader(Shape(name), label=label, attributes=lambda member: {"value": fields(member).get("_value_")})


def _exception(name: str, base: Any) -> Reader:
    links = [(it, base.__dict__[it]) for it in ("__cause__", "__context__")]
    arguments, fields = base.args.__get__, base.__dict__["__dict__"].__get__
    reader = record(name, lambda error: {"args": arguments(error), **fields(error)})
    return reader._replace(attributes=lambda error: dict(filled(links, error)))


def _moment(name: str, base: Any) -> Reader:
    """Reads a datetime or a time. Its repr includes that of its zone, which may be the program's code."""

    def label(value: Any) -> Plain:
        zone = base.tzinfo.__get__(value)
        if _is_plain_zone(zone):
            return Plain(base.__repr__(value))
        bare = base(base.__reduce_ex__(value, 4)[1][0])
        return Plain(f"{bare!r}"[:-1] + f", tzinfo=<{of_type(type(zone), '__name__')}>)")

    def zone(value: Any) -> dict[str, Any]:
        found = base.tzinfo.__get__(value)
        return {} if _is_plain_zone(found) else {"tzinfo": found}

    return Reader(Shape(name), label=label, attributes=zone)


def _is_plain_zone(zone: Any) -> bool:
    return zone is None or package_of(type(zone)) in ("datetime", "zoneinfo", "pydantic_core")


def _validation_error(name: str, base: Any) -> Reader:
    """Reads pydantic's. Its messages would call the repr of what was validated."""
    return handle(name, base, lambda error: f", {base.error_count(error)} in {base.title.__get__(error)}")


def _path(name: str, base: Any) -> Reader:
    """Spells a path from its pieces. Its own methods call those of `os.path`, which a test may have mocked."""
    pieces = (defines(base, "_raw_paths") or defines(base, "_parts")).__get__

    def label(value: Any) -> Plain:
        joined = posixpath.join("", *pieces(value))
        names = (it for it in joined.split("/") if it not in ("", "."))
        return Plain("/" * joined.startswith("/") + "/".join(names) or ".", name + "(%s)")

    return Reader(Shape(name), label=label)


def _pattern(name: str, base: Any) -> Reader:
    """The repr of a pattern cuts a long one short, and that of a match leaves out its groups."""
    return by_repr(name, base)._replace(unnamed=lambda it: [it.pattern] if name == "Pattern" else [it.string, it.regs])


def _element(name: str, base: Any) -> Reader:
    own = [(it, base.__dict__.get(it)) for it in ("tag", "attrib", "text", "tail")]

    def fields(element: Any) -> dict[Any, Any]:
        return {**dict(filled(own, element)), **dict(enumerate(base.__getitem__(element, slice(None))))}

    return record(name, fields)


def _row(name: str, base: Any) -> Reader:
    """Reads a row of SQLAlchemy's results, which has its values in a tuple and their names in a table."""
    if defines(base, "_key_to_index") is None:  # before its version 2
        return handle(name)._replace(shape=Shape(name, hidden=True))
    values, places = defines(base, "_data").__get__, defines(base, "_key_to_index").__get__

    def fields(row: Any) -> dict[Any, Any]:
        names = {at: key for key, at in reversed(list(places(row).items())) if type(key) is str and key.isidentifier()}
        return {names.get(at, at): it for at, it in enumerate(values(row))}

    return record(name, fields)


def _future(name: str, base: Any) -> Reader:
    own = [(it, base.__dict__[it]) for it in ("_state", "_result", "_exception")]
    callbacks = base._callbacks.__get__
    reader = record(name, lambda future: dict(filled(own, future)))
    return reader._replace(unnamed=lambda future: [len(callbacks(future) or ())], by_identity=True)


def _generator(name: str, base: Any) -> Reader:
    prefix = {"generator": "gi", "coroutine": "cr", "async_generator": "ag"}[name]

    def suspended(value: Any) -> Any:
        return None if getattr(value, f"{prefix}_running") else getattr(value, f"{prefix}_frame")

    def label(value: Any) -> Plain:
        if not (frame := suspended(value)):
            return Plain(f"<{name} {value.__name__}, {'running' if getattr(value, f'{prefix}_frame') else 'ended'}>")
        started = getattr(value, f"{prefix}_suspended", frame.f_lasti > 0)
        return Plain(f"<{name} {value.__name__}{f', at line {frame.f_lineno}' * started}>", state=frame.f_lasti)

    def variables(value: Any) -> list[Any]:
        """Asks the collector, since `f_locals` would leave a copy in the frame that keeps its values alive."""
        if not (frame := suspended(value)):
            return []
        others = set(map(id, (frame, frame.f_code, frame.f_globals, frame.f_builtins, frame.f_trace)))
        held = get_referents(value if sys.version_info >= (3, 11) else frame)
        return [it for it in held if it is None or id(it) not in others]

    return Reader(Shape(name), label=label, unnamed=variables, by_identity=True)


def by_memory(name: str, base: Any) -> Reader:
    """Reads an iterator or the like, all of whose state is in its own bytes and in the objects that those point to."""
    size = of_type(base, "__basicsize__") - _HEADER
    counts = name.endswith("iterator") and name not in ("iterator", "callable_iterator")

    def label(value: Any) -> Plain:
        left = f", {base.__length_hint__(value)} left" if counts and hasattr(base, "__length_hint__") else ""
        return Plain(f"<{name}{left}>", state=ctypes and ctypes.string_at(id(value) + _HEADER, size))

    def held(value: Any) -> list[Any]:
        return [it for it in get_referents(value) if it is not type(value)]

    calls = name == "callable_iterator"  # its position is kept by the function that it calls
    return Reader(Shape(name, hidden=calls or not ctypes), label=label, unnamed=held)


def by_state(state: Callable[[Any, Any], Any]) -> Recipe:
    """Reads an object that has a method to tell its state, which is too long or too odd to show."""
    return lambda name, base: handle(name)._replace(unnamed=lambda value: [state(base, value)])


def _thread_local(name: str, base: Any) -> Reader:
    """Reads the attributes that it has in every thread. To ask for them would give those of dea's own."""

    def by_thread(value: Any) -> list[dict[str, Any]]:
        tables = (it for it in get_referents(value) if type(it) is dict)
        return [it for table in tables for key, it in table.items() if type(key) is not str and it]

    return handle(name)._replace(unnamed=by_thread)


def _file(name: str, base: Any) -> Reader:
    def words(value: Any) -> str:
        value = value.buffer if type(value) is TextIOWrapper else value
        value = value.raw if any(type(value) is it for it in _BUFFERS) else value
        return ", closed" * (type(value) is FileIO and value.closed)

    return handle(name, base, words)


def _lock(name: str, base: Any) -> Reader:
    return handle(name, base, lambda value: ", held" * base.__repr__(value).startswith("<locked"))


def _weak_reference(name: str, base: Any) -> Reader:
    name = "weakref" if name == "ReferenceType" else name
    return wrapper(name, "{0}()", lambda it: [] if (target := base.__call__(it)) is None else [target])


def _weak_proxy(name: str, base: Any) -> Reader:
    """Reads the pointer itself, since a proxy passes every question on to the program's object."""

    def target(proxy: Any) -> list[Any]:
        found = ctypes.py_object.from_address(id(proxy) + _HEADER).value
        return [] if found is None else [found]

    return wrapper("weakproxy", "{0}", target)


def _frame(name: str, base: Any) -> Reader:
    def label(frame: FrameType) -> Plain:
        return Plain(f"<frame {frame.f_code.co_name}>", state=id(frame))

    return Reader(Shape(name), label=label)


def _each(names: str, recipe: Recipe) -> dict[str, Recipe]:
    """Takes names such as `re.Pattern Match io.FileIO`, where one without a package has that of the one before."""
    recipes, package = {}, ""
    for name in names.split():
        package = name.rpartition(".")[0] or package
        recipes[f"{package}.{name.rpartition('.')[2]}"] = recipe
    return recipes


RECIPES: dict[str, Recipe] = {
    **_each("builtins.range ellipsis NotImplementedType datetime.date timedelta timezone zoneinfo.ZoneInfo", by_repr),
    **_each("decimal.Decimal fractions.Fraction uuid.UUID pathlib.PurePath", by_repr),
    **_each("ipaddress.IPv4Address IPv6Address IPv4Network IPv6Network", by_repr),
    **_each("decimal.Context", by_state(lambda base, value: base.__repr__(value))),
    **_each("datetime.datetime time", _moment),
    **_each("re.Pattern Match", _pattern),
    **_each("builtins.builtin_function_or_method method-wrapper", _builtin),
    **_each("builtins.method_descriptor wrapper_descriptor getset_descriptor member_descriptor", _named),
    **_each("builtins.code traceback property staticmethod classmethod classmethod_descriptor super PyCapsule", handle),
    **_each("functools._lru_cache_wrapper json.Scanner Encoder contextvars.Token collections._tuplegetter", handle),
    **_each("types.GenericAlias UnionType typing.Union TypeVar ParamSpec TypeVarTuple TypeAliasType _Final", handle),
    **_each("logging.Logger threading.Thread thread._ThreadHandle subprocess.Popen concurrent.Executor", handle),
    **_each("asyncio.AbstractEventLoop multiprocessing.BaseProcess SemLock socket.socket select.epoll poll", handle),
    **_each("ssl._SSLContext _SSLSocket sqlite3.Connection Cursor posix.DirEntry nt.DirEntry csv.writer", handle),
    **_each("io.FileIO BufferedReader BufferedWriter BufferedRandom BufferedRWPair TextIOWrapper", _file),
    **_each("thread.lock RLock", _lock),
    **_each("builtins.generator coroutine async_generator", _generator),
    **_each("builtins.enumerate zip map filter reversed coroutine_wrapper asyncio.FutureIter csv.reader", by_memory),
    **_each("itertools.accumulate batched chain compress count cycle dropwhile filterfalse groupby", by_memory),
    **_each("itertools._grouper islice pairwise repeat starmap takewhile _tee _tee_dataobject zip_longest", by_memory),
    **_each("collections._deque_iterator _deque_reverse_iterator queue.SimpleQueue", by_memory),
    **_each("operator.attrgetter itemgetter methodcaller csv.Dialect", by_memory),
    **_each("weakref.ProxyType CallableProxyType builtins.weakproxy weakcallableproxy", _weak_proxy),
    **_each("weakref.ReferenceType builtins.weakref", _weak_reference),
    **_each("hashlib.HASH blake2.blake2b blake2s", by_state(lambda base, value: base.digest(value))),
    "random.Random": by_state(lambda base, value: base.getstate(value)),
    "numpy.Generator": by_state(lambda base, value: base.bit_generator.__get__(value).state),
    "numpy.RandomState": by_state(lambda base, value: base.get_state(value, legacy=False)),
    **_each("numpy.dtype pydantic_core.Url MultiHostUrl TzInfo", by_repr),
    **_each("pandas.NAType NaTType Timestamp Timedelta Period Interval RangeIndex BaseOffset", by_repr),
    **_each("numpy.ufunc _ArrayFunctionDispatcher", handle),
    "struct.Struct": by_state(lambda base, value: base.format.__get__(value)),
    "builtins.cell": lambda name, _: wrapper(name, "{0}.cell_contents", get_referents),
    "builtins.function": _function,
    "builtins.method": _method,
    "pathlib.PurePosixPath": _path,
    "builtins.module": _module,
    "builtins.type": _class,
    "builtins.frame": _frame,
    "builtins.BaseException": _exception,
    "pydantic_core.ValidationError": _validation_error,
    "enum.Enum": _enum,
    "xml.Element": _element,
    "sqlalchemy.BaseRow": _row,
    "asyncio.Future": _future,
    "thread._local": _thread_local,
}
"""By the package and the name of a class."""
