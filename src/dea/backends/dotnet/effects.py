"""Tells from compiled code whether running it once more would be harmless: it changes nothing, and ends soon."""

import re
from collections.abc import Iterable
from itertools import takewhile

from dea.backends.dotnet.assemblies import Assemblies
from dea.backends.dotnet.metadata import instructions as il
from dea.backends.dotnet.metadata.assembly import Assembly

MAX_METHODS = 40
_VIRTUAL, _FINAL = 0x40, 0x20
_HARMLESS = re.compile(
    r"""System\.(?:
        (?:Math|MathF|Convert|Boolean|Char|S?Byte|U?Int\d+|Single|Double|Decimal|Enum|TimeSpan|DateOnly|TimeOnly)::.*
      | (?:Nullable|ValueTuple|Tuple|Collections\.Generic\.KeyValuePair)(?:`\d)?::.* | (?:Index|Range)::.*
      | (?:DateTime|DateTimeOffset|Guid)::(?!get_(?:Now|UtcNow|Today)|NewGuid|CreateVersion|Try).*
      | String::(?!Join|Copy|Create|Intern|Try).*
      | Runtime\.CompilerServices\.DefaultInterpolatedStringHandler::.*
      | (?:Object|\w*Exception|Func`\d+|Predicate`1)::\.ctor | .*::(?:ToString|Equals|CompareTo|GetType)
      | Collections\.(?:Generic|Immutable|Concurrent)\.(?!I[A-Z]).*::
            (?:get_(?:Item|Count|Length|IsEmpty)|Contains(?:Key)?|IndexOf|Peek|ToArray|GetValueOrDefault)
      | Collections\.Generic\.I\w+`\d::(?:get_Item|get_Count|Contains(?:Key)?)
      | Text\.StringBuilder::get_\w+ | (?:ReadOnly)?Span`1::(?:get_\w+|Slice) | Array::(?:Empty|GetLength|get_\w+)
    )""",
    re.VERBOSE,
)
"""Matches the framework's methods that only compute."""
_ENUMERATES = re.compile(r"System\.(?:Linq\.Enumerable::.*|String::Join)")


class Effects:
    """Judges one expression, with all the methods that it calls."""

    def __init__(self, assemblies: Assemblies) -> None:
        self._assemblies = assemblies
        self._judged: dict[tuple[Assembly, int], bool] = {}
        self.enumerates = False
        """Whether it goes through a sequence. That is harmless only if the sequence is a collection."""
        self.computes = False
        """Whether it calls any of the program's own code but for lambdas, constructors and auto-properties."""

    def allow_return(self, home: Assembly, method: int, offsets: range) -> bool:
        """Judges a `return` whose source assigns nothing, so that every store in it is the compiler's own."""
        code = (it for it in home.instructions(method) if it.offset in offsets)
        return self._allow(home, takewhile(lambda it: it.code not in (il.RET, *il.LEAVES), code), outermost=True)

    def _allow(self, home: Assembly, code: Iterable[il.Instruction], *, outermost: bool = False) -> bool:
        for _, kind, operand in code:
            if kind in il.INDIRECT or (kind in il.BRANCHES and operand < 0) or (kind in il.STORES and not outermost):
                return False
            if kind in (il.CALL, il.CALLVIRT, il.NEWOBJ, il.LDFTN) and not self._allow_call(
                home, operand, kind, outermost
            ):
                return False
        return True

    def _allow_call(self, caller: Assembly, token: int, kind: int, outermost: bool) -> bool:
        owner, name = caller.callee(token)
        if _HARMLESS.fullmatch(f"{owner}::{name}"):
            return True
        if _ENUMERATES.fullmatch(f"{owner}::{name}"):
            self.enumerates = True
            return outermost
        is_own = owner in caller.types
        for _, home, row in [(owner, caller, caller.types[owner])] if is_own else self._assemblies.lineage(owner)[:1]:
            is_stored = dict(home.members_of(row)).get(re.sub("^[gs]et_", "", name), False)
            if is_stored and outermost and name.startswith("set_"):  # an initializer, of an object that is new
                return True
            self.computes |= kind in (il.CALL, il.CALLVIRT) and name != ".ctor" and not is_stored
            overloads = home.methods_named(row, name) if home.symbols else []
            return bool(overloads) and all(self._allow_method(home, it, name, kind) for it in overloads)
        return False

    def _allow_method(self, home: Assembly, method: int, name: str, kind: int) -> bool:
        address, _, flags, *_ = home.tables.row("Method", method)
        if not address or (kind == il.CALLVIRT and flags & (_VIRTUAL | _FINAL) == _VIRTUAL):
            return False
        if (key := (home, method)) not in self._judged and len(self._judged) < MAX_METHODS:
            self._judged[key] = False  # for a call to itself
            owner = home.type_name("TypeDef", home.owner_of(method))
            code = (  # a constructor may fill in its own object
                it
                for it in home.instructions(method)
                if not (name == ".ctor" and it.code == il.STFLD and home.callee(it.operand)[0] == owner)
            )
            self._judged[key] = self._allow(home, code)
        return self._judged.get(key, False)
