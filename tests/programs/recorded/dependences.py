"""Each `case_` function's result depends on the lines marked `yes` since the last one, and not on those marked `no`.

Most values are 1, so that only where they went tells them apart. No link may be a guess, unless its line says `guess`.
"""

import asyncio
import collections
import contextlib
import dataclasses
import enum
import functools
import heapq
import io
import json
import operator
import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import NamedTuple

ZERO = len(sys.argv) * 0


def case_unpacking():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    a, b = b, a
    (first, _), *_ = [(a, b), None]
    return first


def pair(x, y=None, *, z=None):
    return z, y, x


def case_arguments_by_position_and_keyword():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    c = ZERO + 1  # no
    return pair(a, z=c, y=b)[1]


def passing(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        return function(*arguments, **named)

    return wrapper


@passing
def second(x, y, z=0):
    return y + z  # yes


def case_decorator_with_stars():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    c = ZERO + 1  # yes
    return second(a, b, z=c)


def collect(item, into=[]):  # yes
    into.append(item)  # yes
    return into


def case_mutable_default():
    collect(ZERO + 1)  # yes
    return collect(2)


def counter(start):
    def step():
        nonlocal start
        start += 1  # yes
        return start

    return step


def case_closures_keep_their_own_variables():
    mine = counter(ZERO + 1)  # yes
    other = counter(ZERO + 1)  # no
    mine()
    other()
    other()
    return mine()


def case_lambda_binds_late():
    factor = ZERO + 1  # no
    scale = lambda x: x * factor  # yes
    factor = ZERO + 1  # yes
    return scale(3)


LEVEL = 1  # no


def raise_level():
    global LEVEL
    LEVEL = ZERO + 1  # yes


def case_global():
    raise_level()
    return LEVEL


class Box:
    label = ZERO + 1  # yes

    def __init__(self, content):
        self.content = content


def case_class_attribute():
    other = Box(0)
    other.label = ZERO + 1  # no
    return Box(0).label


def fill(box):
    box.content = ZERO + 1  # yes


def case_field_through_an_alias():
    box = Box(ZERO + 1)
    other = Box(0)
    fill(box)
    other.content = ZERO + 1  # no
    return box.content


class Crate(Box):
    def __init__(self, content, weight):
        self._weight = weight
        super().__init__(content)

    @property
    def weight(self):
        return self._weight * 1  # yes

    @classmethod
    def of(cls, content, weight):
        return cls(content, weight)


def case_property_and_inheritance():
    content = ZERO + 1  # no
    weight = ZERO + 1  # yes
    return Crate.of(content, weight).weight


@dataclasses.dataclass
class Line:
    price: int
    count: int = 1


class Point(NamedTuple):
    x: int
    y: int


def case_dataclass_and_named_tuple():
    price = ZERO + 1  # no
    count = ZERO + 1  # yes
    x, _ = Point(Line(price, count).count, y=price)
    return x


def case_dead_object_with_the_same_address():
    line = Line(0)
    line.price = ZERO + 1  # no
    del line
    line = Line(ZERO + 1)  # yes
    return line.price


def case_list_methods():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    c = ZERO + 1  # no
    items = [a]
    items.extend([c, b])
    items.insert(0, c)
    items.append(a)
    items.pop(1)
    del items[0]
    items.pop()
    return items[-1]


def case_stack_of_an_interpreter():
    stack = []
    stack.append(ZERO + 1)  # no
    stack.append(ZERO + 1)  # yes
    stack.append(ZERO + 0)  # yes
    stack.append(stack.pop() + stack.pop())  # yes
    return stack.pop()


def case_queue():
    first = ZERO + 1  # no
    waiting = collections.deque([first])
    waiting.append(ZERO + 1)  # yes
    waiting.append(ZERO + 1)  # no
    waiting.popleft()
    return waiting.popleft()


def case_sorting():
    a = ZERO + 3  # no
    b = ZERO + 1  # yes
    items = [a, b]
    items.sort()
    return sorted(items, reverse=True)[1]


def case_dict_methods():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    table = {"x": a, "y": a}
    table.update({"x": b}, z=a)
    table.setdefault("x", a)
    return dict(table).get("x")


def case_tuple_keys():
    grid = {}
    grid[0, 1] = ZERO + 1  # yes
    grid[1, 0] = ZERO + 1  # no
    row = 0
    return grid[row, row + 1]


def case_grouping():
    groups = collections.defaultdict(list)
    groups["a"].append(ZERO + 1)  # yes
    groups["b"].append(ZERO + 1)  # no
    return sum(groups["a"])


def case_counting():
    counts = collections.Counter()
    counts["a"] += 1  # yes
    counts["b"] += 1  # no
    return counts["a"]


def case_rows_that_are_one_list():
    rows = [[0] * 2] * 2  # yes
    rows[0][1] = ZERO + 1  # yes
    rows[0][0] = ZERO + 1  # no
    return rows[1][1]


def case_enumerate_zip_and_items():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    for _, (_, value) in enumerate(zip([a, a], [a, b])):
        table = {"a": a, "b": value}
    for _, found in table.items():
        pass
    return found


def case_comprehensions():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    doubled = [it * 2 for it in (a, b)]  # yes
    return {key: it for key, it in zip("xy", doubled)}["y"]


def case_filter_in_a_generator_expression():
    limit = ZERO + 1  # yes
    unused = ZERO + 1  # no
    kept = (it for it in [1, 2, 3] if it > limit)  # yes
    return sum(kept)


def ones():
    yield ZERO + 1  # no
    yield from inner()


def inner():
    yield ZERO + 1  # yes


def case_generators():
    source = ones()
    next(source)
    for value in source:
        return value


def case_callback_of_a_library():
    def triple(x):
        return x * 3  # yes

    first = ZERO + 2  # yes
    return functools.reduce(operator.add, map(triple, [first, 5]))


@contextlib.contextmanager
def opened(value):
    yield value + 0  # yes


def case_context_manager():
    with opened(ZERO + 1) as mine, opened(mine) as again:  # yes
        return again


async def fetch(value):
    await asyncio.sleep(0)
    return value


async def both():
    a = ZERO + 1  # no
    b = ZERO + 1  # yes
    task = asyncio.ensure_future(fetch(a))
    value = await fetch(b)
    await task
    Box.result = value


def case_tasks():
    asyncio.run(both())
    return Box.result


def case_threads():
    box = Box(0)

    def work(value):
        box.content = value + 1  # yes

    thread = threading.Thread(target=work, args=(0,))
    thread.start()
    thread.join()
    return box.content


def case_object_through_a_queue():
    box, channel = Box(0), queue.Queue()
    box.content = ZERO + 1  # yes
    channel.put(box)
    return channel.get().content


def square(x):  # guess
    return x * x  # guess


def case_result_of_a_pool():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(square, 7351).result()


def case_heap():
    heap = []
    heapq.heappush(heap, (ZERO + 2, "b"))  # no
    heapq.heappush(heap, (ZERO + 1, "a"))  # yes
    return heapq.heappop(heap)[0]


def case_text():
    count = ZERO + 1  # yes
    name = "a".upper()  # yes
    unused = ZERO + 1  # no
    buffer = io.StringIO()
    buffer.write(", ".join([f"{count:>3}", "%s" % name]))  # yes
    return buffer.getvalue()


def case_branch_that_chose():
    wanted = ZERO + 1  # yes
    unused = ZERO + 1  # no
    a, b = 1, 1
    if unused:  # no
        unused = 0
    return a if wanted else b  # yes


def case_branch_that_skipped_a_write():
    limit = ZERO + 1  # yes
    box = Box(0)
    if limit > 1:  # yes
        box.content = 5
    return box.content


def case_continue_that_skipped_an_append():
    found = []
    for it in (1, 2):
        if it == 2:  # yes
            continue
        found.append(it)
    return len(found)


def parse(text):
    return int(text)  # yes


def case_swallowed_exception():
    text = "1" + "x"  # yes
    try:
        return parse(text)
    except ValueError:  # yes
        return 0


def case_lookup_that_fell_back():
    key = "A".lower()  # yes
    return {"A": 1}.get(key, 0) or 1  # yes


def case_data_from_a_library():
    data = json.loads('{"a": {"b": 1}, "c": 1}')  # yes
    data["c"] = ZERO + 1  # no
    return data["a"]["b"]


def case_setattr():
    box = Box(0)
    box.content = ZERO + 1  # yes
    return box.content


class Money:
    def __init__(self, amount):
        self.amount = amount

    def __add__(self, other):
        return Money(self.amount + other.amount)  # yes


def case_operator_of_the_users():
    a = Money(Decimal("1.10"))  # yes
    b = Money(Decimal("2.20"))  # yes
    return (a + b).amount


def depth(n):
    return 0 if n == 0 else depth(n - 1) + 1  # yes


def case_recursion_and_walrus():
    if (n := ZERO + 3) > 1:  # yes
        return depth(n)


def weight(row):
    return row[1] * 2  # yes


def case_element_after_a_sort():
    rows = [("a", ZERO + 2), ("b", ZERO + 1)]
    rows.sort(key=weight)  # yes
    other = [3, 2]
    other.sort()  # no
    return rows[0]


def case_the_greatest_was_picked():
    names = ["a", "b"]
    best = max(names)  # yes
    return best + ""


def case_tuple_from_a_heap():
    heap = []
    heapq.heappush(heap, (ZERO + 1, "a"))  # yes
    _, name = heapq.heappop(heap)
    return name


def case_iterator_that_was_used_up():
    numbers = map(int, "123")
    max(numbers)  # yes
    return sum(numbers)


def case_generator_that_was_used_up():
    box = Money(it for it in [1, 2])
    numbers = box.amount
    for _ in numbers:  # yes
        pass
    return sum(box.amount)


def case_append_that_an_exception_skipped():
    kept = []
    for text in ("1", "x"):
        try:
            number = int(text)  # yes
            kept.append(number)
        except ValueError:
            continue
    return len(kept)


def case_exception_that_skipped_no_write():
    number = ZERO + 1  # yes
    try:
        int("x")  # no
    except ValueError:
        int("1")
    result = number + 1
    number = 0
    return result


def case_key_in_another_form():
    table = {}
    table["other"] = 1  # no
    table[str(ZERO)] = 1  # yes
    return table.get(ZERO, 1)


@functools.cache
def doubled():
    return len("ab") * 2  # guess


def case_result_from_a_cache():
    doubled()
    return doubled()  # yes


def echo():
    while True:
        yield (yield) + 0


def case_value_that_was_sent():
    generator = echo()
    next(generator)
    number = ZERO + 1  # yes
    return generator.send(number)


@dataclasses.dataclass
class Size:
    width: int
    height: int


def case_field_that_a_copy_has_kept():
    width = ZERO + 1  # yes
    height = ZERO + 1  # no
    return dataclasses.replace(Size(width, 0), height=height).width


def grant(bag):
    if ZERO:  # yes
        bag.append("write")


def case_append_that_was_skipped_under_another_name():
    roles = ["read"]
    grant(roles)
    return "write" in roles


def case_generator_that_was_counted_first():
    numbers = (it for it in [1, 2])
    _ = len(list(numbers))  # yes
    return sum(numbers)


def case_element_of_a_map():
    def scale(x):
        if x > 1:  # yes
            return x * 2  # yes
        return x * 3  # no

    return list(map(scale, [1, 2]))[1]


def case_unpacked_map():
    def scale(x):
        if x > 1:  # yes
            return x * 2  # no
        return x * 3  # yes

    first, _ = map(scale, [1, 2])
    return first


def case_joined_map():
    def shout(word):
        return word.upper()  # yes

    return " ".join(map(shout, ["a", "b"]))


def case_direct_call_while_a_map_waits():
    def scale(x):
        if x > 1:  # yes
            return x * 2  # no
        return x * 3  # yes

    later = map(scale, [1])
    scale(2)
    return sum(later)


def case_value_of_an_enumeration():
    class Level(enum.Enum):
        LOW = ZERO + 1  # no
        HIGH = ZERO + 2  # yes

    return Level.HIGH.value


def case_one_of_the_gathered_results():
    async def job(n):
        await asyncio.sleep(0)
        if n > 1:  # guess
            return n * 200  # guess
        return n * 300  # no

    async def both():
        return await asyncio.gather(*(job(n) for n in (1, 2)))

    return asyncio.run(both())[1]


for _name, _case in list(globals().items()):
    if _name.startswith("case_"):
        _case()
