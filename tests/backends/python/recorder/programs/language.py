"""Prints what a program can notice of how it is run. Each function is one such thing."""

import asyncio
import contextlib
import dataclasses
import dis
import enum
import gc
import inspect
import marshal
import pickle
import sys
import threading
import traceback
import types
import warnings
import weakref

log = []


class Loud:
    """Notes whatever is done to it."""

    def __init__(self, name, truth=True):
        vars(self).update(name=name, truth=truth)

    def _note(name, result=lambda self: self):
        return lambda self, *_, **__: log.append(f"{self.name}.{name}") or result(self)

    __getattr__, __getitem__, __call__, __iadd__, __lt__, __enter__ = map(_note, "attr item call += < enter".split())
    __setattr__, __setitem__, __delitem__, __exit__ = map(_note, "set put del exit".split())
    __bool__, __eq__ = _note("bool", lambda self: self.truth), _note("==")
    __len__, __hash__ = _note("len", lambda _: 1), _note("hash", lambda _: 1)
    __repr__, __format__ = _note("repr", lambda _: "r"), _note("format", lambda _: "f")
    __iter__ = _note("iter", lambda self: iter([self, self]))


def order_of_evaluation():
    a, b, no = Loud("a"), Loud("b"), Loud("no", False)
    a.x[b.y] += no.z
    a.x.y += b
    a.x, b[no] = first, *rest = a(b, *no, k=a.k)
    found = (no and a) or b, a < b < no, {a: b}, [b for _ in a if not no], f"{a}{b!r}"
    if (no or a) and not (b and no):
        del a[b.q]
    with a as c, b.m as a.n:
        assert (no and c) or b
    return log


def no_code_of_the_users_is_run():
    class Meta(type):
        __hash__ = lambda _: log.append("hash") or 1
        __eq__ = lambda *_: log.append("eq")
        __getattribute__ = lambda kind, name: log.append(name) or type.__getattribute__(kind, name)

    def spy(name):
        return lambda *_: log.append(name) or 1 / 0

    names = "__repr__ __str__ __len__ __iter__ __getattribute__ __getitem__ __hash__ __eq__ __index__ __bool__ items"
    body = {name: spy(name) for name in names.split()}
    bases = object, list, dict, tuple, set, str, int, float, bytes, Exception, types.SimpleNamespace
    values = [Meta("Spy", (base,), {**body, "__dict__": property(spy("dict"))})() for base in bases]
    log.clear()
    for value in values:
        held = (lambda it: [it, {1: it}, type(it)])(value)
    return log


def lifetimes():
    class Thing:
        count = 0

    class Slotted:
        __slots__ = ("size", "__weakref__")

    class Shade(enum.Enum):
        DARK = 1

    def use(thing):
        return [thing]

    def failed_update(box):
        with contextlib.suppress(TypeError):
            box[0].count += None

    def waiting(thing):
        yield thing

    gc.disable()
    freed = []
    for work in (use, lambda it: failed_update([it]), lambda it: next(waiting(it)), lambda it: f"{it}"):
        thing = Thing()
        watch = weakref.ref(thing)
        work(thing)
        del thing
        freed.append(watch() is None)
    use(Slotted()), use(Shade.DARK), use(Thing)
    classes = [weakref.ref(it) for it in (Thing, Slotted, Shade)]
    del Thing, Slotted, Shade
    gc.enable()
    gc.collect()
    return freed, [it() is None for it in classes]


def tracebacks():
    def fail(values):
        try:
            return sum(
                1 / it
                for it in values
            )  # fmt: skip
        except ZeroDivisionError as error:
            raise KeyError(values[0]) from error
        finally:
            values.clear()

    try:
        fail([1, 0])
    except KeyError:
        frames = [frame for frame, _ in traceback.walk_tb(sys.exc_info()[2])]
        return traceback.format_exc(), [type(it.f_lineno) for it in frames]


def code_as_written():
    def add(a, b=2):
        "Adds."
        return [a + it for it in range(b)]

    copy = types.FunctionType(marshal.loads(marshal.dumps(add.__code__)), globals(), argdefs=(1,))
    names = [it.opname for it in dis.get_instructions(add)]
    return copy(5), names, add.__doc__, inspect.getsource(add), str(inspect.signature(add)), sorted(locals())


@dataclasses.dataclass
class Point:
    x: int = 1


def pickling():
    return pickle.loads(pickle.dumps([Point(), pickling]))[0], sorted(vars(Point))


def generators():
    def inner():
        try:
            log.append((yield 1))
            with contextlib.suppress(KeyError):
                yield 2
            yield 3
        finally:
            log.append("closed")

    def outer():
        yield from inner()

    it = outer()
    seen = [next(it), it.send("sent"), it.throw(KeyError())]
    it.close()
    return seen, log


def coroutines():
    async def numbers():
        for number in range(3):
            await asyncio.sleep(0)
            yield number

    @contextlib.asynccontextmanager
    async def guard():
        yield await asyncio.sleep(0, "guard")

    async def work():
        async with guard() as name:
            async for number in numbers():
                async with guard():
                    if number == 1:
                        continue
                log.append((name, number))
        assert (slept := await asyncio.sleep(0, "slept"))
        return slept, [it async for it in numbers()], [await asyncio.sleep(0, it) for it in "ab"]

    async def first():
        async for number in numbers():
            return number

    async def main():
        waiting = asyncio.ensure_future(asyncio.Event().wait())
        results = await asyncio.gather(work(), work(), first())
        waiting.cancel()
        return results

    return asyncio.run(main()), log


def values_that_are_half_made():
    return type(types.ModuleType.__new__(types.ModuleType)).__name__, 10**400 > 1, len("\ud800" * 400)


def warnings_are_shown_once():
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("default")
        for name in ("sys", "neighbour", "sys"):
            __import__(name)
            warnings.warn("once")
    return len(shown)


def threads():
    def count(into):
        for number in range(2000):
            into.append(str(number))

    lists = [[] for _ in range(3)]
    workers = [threading.Thread(target=lambda it=it: count(it)) for it in lists]
    sys.setswitchinterval(1e-4)
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, workers))
    return list(map(len, lists))


def audit_hooks():
    def note(event):
        log.append(event)

    sys.addaudithook(lambda event, _: note(event))
    sys.audit("mine", id(note))
    return log[:]


def surroundings():
    return sys.argv, sys.path[0], __file__, __name__, __spec__ and __spec__.name, type(__loader__).__name__


for check in [it for it in list(globals().values()) if inspect.isfunction(it)]:
    log.clear()
    print(check.__name__, check())
