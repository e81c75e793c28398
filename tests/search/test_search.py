import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dea.api import DeaError
from dea.search import queries, walk
from dea.search.queries import Search
from dea.testing import need

SOURCES = {
    "shop/cart.py": '''
RATE, FEE = 2, 3  # @RATE
class Cart:  # @Cart
    size: int  # @size
    def __init__(self):
        self.items = []  # @items
        size = 0
    @property
    async def total(self):  # @total @Cart.total @cart.Cart.total
        """def total(): the total"""
        return f"{RATE} RATE"  # RATE
class Order:
    def total(self):  # @total @Order.total
        return Cart().total
''',
    "list.c": """
#define TWICE(x) (grow(x) * 2) // @TWICE
struct node { struct node *next; }; // @node @next
typedef int (*visitor)(int); // @visitor
enum colour { RED }; // @RED
int grow(int n);
int unwritten(void); // @unwritten
extern int count;
int count = 0; // @count
static struct node **
find(int n) { // @find
    int count = grow(n); /* grow */
    return puts("grow");
}
int grow(int n) { return n; } // @grow
""",
    "shape.h": """
namespace geo { // @geo
template <class T> class Box { // @geo::Box
    double area() const;
    T &top() { return lid; } // @Box::top
    T lid; // @lid
    ~Box() {} // @~Box
};
template <class T> double Box<T>::area() const { return 1; } // @area @geo::Box::area
using Unit = Box<int>; // @Unit
}
""",
    "Greeter.cs": """
namespace Demo.App; // @App
public record Person(string Surname); // @Person @Surname
class Greeter {
    const int Limit = 3; // @Limit
    public string Prefix { get; set; } // @Prefix
    void IDisposable.Dispose() {} // @Dispose
    [Obsolete]
    public string Greet<T>(string name) { // @Greet @Demo.App.Greeter.Greet(string)
        int Limit = 4;
        string Shout() => $"{Prefix} Greet"; // @Shout
        return Shout();
    }
}
""",
    "src/Ledger.java": """
package bank.core;
public class Ledger { // @Ledger
    private static final int CEILING = 3, FLOOR = 0; // @CEILING @FLOOR
    record Posting(long cents) {} // @Posting @cents
    enum Side { DEBIT } // @Side @DEBIT
    interface Audit { void inspect(); } // @Audit @Audit.inspect
    <T> java.util.List<T>
    settle(int FLOOR) throws Exception { // @settle @bank.core.Ledger.settle(int)
        int CEILING = 4; /* void settle() { */
        return settle(CEILING);
    }
}
""",
    "main.go": """
// func Serve() is below
func (s *Server) Serve() { // @Serve
	s.Serve()
}
""",
    "app.js": """
const render = () => 1; // @render
class View {
  paint(canvas) { // @paint
    if (paint(canvas)) { render(); }
  }
}
""",
}
MARKED = [
    (word[1:], f"{file}:{number}")
    for file, text in SOURCES.items()
    for number, line in enumerate(text.split("\n"), 1)
    for word in line.split()[1:]
    if word.startswith("@")
]


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def places(root, query, kind, path=None):
    reply = Search(root, path).answer(query, kind).fields
    assert "warn" not in reply
    return [match.split()[0] for match in reply["matches"].items]


def listed(root, path=None):
    return sorted(Path(file).relative_to(root).as_posix() for file in walk.files(root, path))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write(tmp_path_factory.mktemp("sources").resolve(), SOURCES)


@pytest.mark.parametrize("name", dict(MARKED))
def test_a_symbol_is_found_where_it_is_defined_and_nowhere_else(project, name):
    assert places(project, name, "symbol") == [place for marked, place in MARKED if marked == name]


@pytest.mark.parametrize(
    ("name", "file", "lines"),
    [
        ("total", "shop/cart.py", [14]),
        ("RATE", "shop/cart.py", [2, 11]),
        ("grow", "list.c", [2, 6, 12]),
        ("lid", "shape.h", [5, 6]),
        ("Prefix", "Greeter.cs", [11]),
        ("Greet", "Greeter.cs", []),
        ("render", "app.js", [5]),
    ],
)
def test_references_leave_out_comments_strings_and_the_definition(project, name, file, lines):
    assert places(project, name, "references") == [f"{file}:{line}" for line in lines]


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("list.c:8", 3, 13),
        ("list.c:8 main", 3, 13),
        ("cart.py:2-4", 2, 4),
        ("cart.py:/class Order/", 7, 14),
        ("main.go", 1, 5),
        ("Cart.total", 9, 11),
        ("find", 11, 14),
    ],
)
def test_source_is_numbered(project, query, first, last):
    shown = Search(project, None).answer(query, "source").fields["text"].text.split("\n")
    assert [int(line.split()[0]) for line in shown] == list(range(first, last + 1))


@pytest.mark.parametrize(
    ("query", "kind", "path", "code", "cause"),
    [
        ("(", "text", None, "bad_argument", "not a regular expression"),
        ("(?:a{65000}){100}", "text", None, "bad_argument", "repeats"),
        ("a + b", "symbol", None, "bad_argument", "Not a name"),
        ("total", "source", None, "ambiguous", "shop/cart.py:9, shop/cart.py:13"),
        ("list.c:99", "source", None, "not_found", "no line 99"),
        ("list.c:9-3", "source", None, "bad_argument", "backward"),
        ("ghost.c:1", "source", None, "not_found", "ghost.c"),
        ("total", "symbol", "ghost", "not_found", "ghost"),
        ("total", "symbol", "..", "bad_argument", "outside"),
        ("total", "symbol", "a\0", "bad_argument", "no path can"),
        pytest.param("a" * 2_000_000, None, None, "limit", "query has 2,000,000 characters", id="huge query"),
        pytest.param("a" * 1001, "references", None, "limit", "name has 1,001 characters", id="long name"),
        pytest.param("total", "symbol", "*a" * 501, "limit", "path has 1,002 characters", id="long glob"),
    ],
)
def test_a_refusal_names_the_cause(project, query, kind, path, code, cause):
    with pytest.raises(DeaError, match=cause) as refusal:
        Search(project, path).answer(query, kind)
    assert refusal.value.code == code


def test_a_name_that_its_class_lacks_is_looked_for_in_all(project):
    reply = Search(project, None).answer("Order.items", "symbol").fields
    assert [match.split()[0] for match in reply["matches"].items] == ["shop/cart.py:6"]
    assert reply["warn"].items == ["None was found in Order: this is every items"]


def test_path_is_a_file_a_folder_or_a_glob(project):
    assert listed(project, "shop") == listed(project, "*.py") == listed(project, "./shop/cart.py") == ["shop/cart.py"]


def test_ignored_files_binaries_and_installed_packages_are_passed_over(tmp_path):
    kept = ["keep.log", "src/a.py", "src/logs/today", "src/b.py"]
    ignored = ["a.log", "build/out.c", "build/out.log", "src/made.py", "logs/x", "env/pyvenv.cfg", "node_modules/a.js"]
    rules = {".gitignore": "\ufeff*.log\r\n!\r\n!keep.log\r\n/build/\r\nlogs\r\n", "src/.gitignore": "made.py\n!logs"}
    root = write(tmp_path.resolve(), dict.fromkeys(kept + ignored, "needle") | rules | {"a.bin": b"needle\0"})
    assert places(root, "needle", "text") == ["keep.log:1", "src/a.py:1", "src/b.py:1", "src/logs/today:1"]
    assert places(root, "needle", "text", "build") == ["build/out.c:1"]


RULES = st.lists(
    st.builds(
        "{}{}".format,
        st.sampled_from(["", "", "!"]),
        st.sampled_from(
            [
                "*",
                "*/",
                "/*",
                "a",
                "a/",
                "/a",
                "b",
                "a/b",
                "a/*",
                "**/b",
                "*.c",
                "x.c",
                "a/**",
                "[!x].h",
                "a/**/x.?",
                "a**",
                "y.h ",
                "#a",
            ]
        ),
    ),
    max_size=4,
).map("\n".join)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    names = [f"{folder}{file}" for folder in ("", "a/", "b/", "a/b/", "a/b/a/") for file in ("x.c", "y.h")]
    root = write(tmp_path_factory.mktemp("repository").resolve(), dict.fromkeys(names, ""))
    subprocess.run([need(shutil.which("git"), "git"), "init", "-q"], cwd=root, check=True)
    return root


@settings(max_examples=100)
@given(RULES, RULES)
def test_it_ignores_what_git_ignores(repository, outer, inner):
    write(repository, {".gitignore": outer, "a/.gitignore": inner})
    by_git = subprocess.check_output(["git", "ls-files", "-o", "--exclude-per-directory=.gitignore"], cwd=repository)
    assert listed(repository) == sorted(by_git.decode().split())


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_no_link_leads_outside(tmp_path):
    write(tmp_path, {"project/a.py": "needle", "other/b.py": "needle"})
    root = tmp_path.resolve() / "project"
    for name, target in {"folder": "../other", "b.py": "../other/b.py", "loop": "."}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    assert places(root, "needle", "text") == ["a.py:1"]
    for query, path in [("needle", "folder"), ("needle", "b.py"), ("b.py:1", None), ("../other/b.py:/needle/", None)]:
        with pytest.raises(DeaError, match="outside the project root"):
            Search(root, path).answer(query, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1"])
def test_other_encodings_give_the_right_lines(tmp_path, encoding):
    write(tmp_path, {"a.cs": "// né\r\nclass Café {\r\n  int Prix() => 1; }\r\n".encode(encoding)})
    for query, kind in [("Café", "symbol"), (r"é \{$", "text")]:
        assert Search(tmp_path, None).answer(query, kind).fields["matches"].items == ["a.cs:2 class Café {"]


def test_a_definition_is_found_in_a_file_that_does_not_parse(tmp_path):
    write(tmp_path, {"a.py": "x = 1\ndef half(n,:\n    return (n\nhalf('\0')\n"})
    assert places(tmp_path, "half", "symbol") == ["a.py:2"]


def test_a_source_that_cannot_be_read_is_named(tmp_path):
    write(tmp_path, {"a.py": "needle = 1\n".encode("utf-16"), "b.py": b"\n\nneedle = 2  # caf\xe9\n"})
    reply = Search(tmp_path, None).answer("needle", "symbol").fields
    assert reply["matches"].items == ["b.py:3 needle = 2  # caf\ufffd"]
    assert reply["warn"].items == ["Not searched, as binary or wrongly encoded: a.py"]


def test_an_ignore_file_that_would_outlast_the_search_is_refused(tmp_path):
    write(tmp_path, {".gitignore": "*.o\n" * 10_001})
    with pytest.raises(DeaError, match="more than 10,000 lines"):
        Search(tmp_path, None).answer("needle", "text")


def test_a_long_line_shows_the_part_that_matches(tmp_path):
    write(tmp_path, {"min.js": "x;" * 5000 + "needle" + ";y" * 5000})
    (match,) = Search(tmp_path, None).answer("needle", "text").fields["matches"].items
    assert "x;needle;y" in match
    assert len(match) < 120


def test_a_search_says_when_it_ran_out_of_time(tmp_path, monkeypatch):
    monkeypatch.setattr(queries, "SECONDS", 0.3)
    write(tmp_path, {"slow.txt": "a" * 200 + "!"})
    assert "Cut after 0.3 s, in slow.txt" in Search(tmp_path, None).answer("(a|aa)+$", "text").fields["warn"].items[0]


def test_a_symbol_search_of_2000_files_is_complete(tmp_path):
    text = Path(sysconfig.get_path("stdlib"), "bisect.py").read_text()
    files = {
        f"p{n % 50}/m{n}.py": text + ("def needle(): ...\n" if n % 100 == 99 else "needle()\n") for n in range(2000)
    }
    assert len(places(write(tmp_path, files), "needle", "symbol")) == 20


def test_a_search_says_when_it_has_too_many_matches(dea):
    write(dea.project, {"many.txt": "x\n" * 1001})
    first = dea.code_search(query="^x$", path="many.txt")
    assert "Cut at 1000" in first["warn"][0]
    assert dea.whole(first)["matches"] == [f"many.txt:{n} x" for n in range(1, 1001)]


def test_a_match_is_a_location_as_it_stands(dea):
    write(dea.project, {"my app/odd.py": "def odd(n):\n    if n % 2:\n        return 'é' if n < 0 else n\nodd(1)\n"})
    matches = dea.code_search(query=r"\bif ", path="my app")["matches"]
    assert dea.session_start(program="my app/odd.py", breakpoints=matches[:1])["at"] == "my app/odd.py:2 odd"
    assert dea.breakpoint_set(at=matches[1])["status"] == "bound"
    assert dea.run_continue()["at"] == "my app/odd.py:3 odd"


def test_a_stops_source_line_is_right_in_another_encoding(dea):
    write(dea.project, {"old.py": "# coding: cp1251\r\nname = 'мир'\r\n".encode("cp1251")})
    assert dea.session_start(program="old.py", breakpoints=["old.py:/мир/"])["src"] == "name = 'мир'"


def test_a_catastrophic_regex_holds_up_no_other_call(dea):
    write(dea.project, {"letters.py": "print('a' * 200 + '!')"})
    dea.session_start(program="letters.py")
    slow = dea.begin("state_output", search="(a|aa)+$")
    answered = 0
    while not slow.done():
        answered += bool(dea.session_list())
    assert slow.result()["error"] == "timeout"
    assert answered > 3
