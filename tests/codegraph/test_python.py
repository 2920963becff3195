import pytest
from codegraph_support import build, edges, edges_of, symbols

CART = """
    class Cart:
        def add(self, item): ...
        def append(self, item): ...

    def total(cart): ...
"""


def calls_of(main, **others):
    """The targets of the calls in main.py, with "~" before a guess."""
    files = {"shop/__init__.py": "", "shop/cart.py": CART, "main.py": main}
    found = edges_of(files | {f"shop/{name}.py": text for name, text in others.items()})
    parts = [edge.split() for edge in found if edge.startswith("main.py")]
    return {"~" * (arrow == "~>") + target.partition("::")[2] for _, arrow, target in parts}


def test_symbols_have_kinds_lines_and_readable_ids():
    graph = build(
        {
            "a.py": """
                LIMIT = 3

                class Cart:
                    size = 0

                    def __init__(self): ...

                    @property
                    def empty(self): ...

                    @empty.setter
                    def empty(self, value): ...

                    async def pay(self):
                        def retry(): ...
            """
        }
    )
    assert symbols(graph) == {
        "a.py::LIMIT": "variable",
        "a.py::Cart": "class",
        "a.py::Cart.__init__": "constructor",
        "a.py::Cart.empty": "property",
        "a.py::Cart.pay": "method",
        "a.py::Cart.pay.retry": "function",
    }
    [pay] = graph.exact("pay")
    assert (pay["qualified_name"], pay["path"], pay["line"], pay["end_line"]) == ("Cart.pay", "a.py", 14, 15)


@pytest.mark.parametrize(
    "main",
    [
        "from shop.cart import total\ntotal()",
        "from shop.cart import total as t\nt()",
        "from shop import cart\ncart.total()",
        "import shop.cart\nshop.cart.total()",
        "import shop.cart as c\nc.total()",
        "from shop.cart import *\ntotal()",
        "from shop.api import summed\nsummed()",
        "from shop.star import total\ntotal()",
        "def f():\n    from shop.cart import total\n    total()",
        "try:\n    from shop.cart import total\nexcept ImportError:\n    total = None\ntotal()",
        "from shop.cart import total\n@total\ndef f(): ...",
        "from shop.cart import total\nclass A:\n    total = total()",
        "from shop.cart import total\nclass A:\n    def total(self):\n        total()",
        "from shop.cart import total\ndef f(xs):\n    [total for total in xs]\n    total()",
        "from shop.cart import total\nprint(f'{total()}')",
    ],
)
def test_a_function_is_found_however_it_is_imported(main):
    assert calls_of(main, api="from .cart import total as summed", star="from ..shop.cart import *") == {
        "total"
    }


@pytest.mark.parametrize(
    "body",
    [
        "def f():\n    cart = Cart()\n    cart.add(1)",
        "def f(cart: Cart):\n    cart.add(1)",
        "def f(cart: 'Cart | None' = None):\n    cart.add(1)",
        "def f(cart: Optional[Cart]):\n    cart.add(1)",
        "def make() -> Cart: ...\nmake().add(1)",
        "def make():\n    return Cart()\nmake().add(1)",
        "shared = Cart()\ndef f():\n    shared.add(1)",
        "class A:\n    def f(self):\n        self.cart.add(1)\n    def g(self):\n        self.cart = Cart()",
        "class A:\n    @property\n    def c(self) -> Cart: ...\n    def f(self):\n        self.c.add(1)",
        "class A(Cart):\n    def f(this):\n        this.add(1)",
        "class A(Cart[int]):\n    def add(self):\n        super().add(1)",
        "class A(Cart):\n    @classmethod\n    def f(cls):\n        cls().add(1)",
    ],
)
def test_a_method_is_found_through_the_type_of_its_receiver(body):
    assert "Cart.add" in calls_of(f"from shop.cart import Cart\n{body}")


@pytest.mark.parametrize(
    "body",
    [
        "items = []\nitems.append(1)",
        "def f(items):\n    items.append(1)",
        "def f(items: list[Cart]):\n    items.append(1)",
        "class A(list, Cart):\n    def f(self):\n        self.append(1)",
        "import numpy\nnumpy.array().total()",
        "def f(total):\n    total()",
        "def f(*, total=None):\n    total()",
        "def f(x):\n    total = x\n    total()",
        "def f(x):\n    a, (b, total) = x\n    total()",
        "def f(x):\n    for total in x:\n        total()",
        "def f(x):\n    with x as total:\n        total()",
        "def f(x):\n    if total := x:\n        total()",
        "def f(x):\n    match x:\n        case [1, total]:\n            total()",
        "def f(x):\n    return [total() for total in x]",
        "def f(total):\n    def g():\n        total()",
        "print(lambda total: total())",
        "def f(x):\n    from numpy import total\n    total()",
    ],
)
def test_builtins_libraries_and_local_names_reach_no_symbol(body):
    assert calls_of(f"from shop.cart import Cart, total\n{body}") == set()


def test_an_unknown_receiver_gives_a_guess_unless_the_name_is_common():
    files = {
        "use.py": "def f(x):\n    x.ship()",
        "a.py": "class A:\n    def ship(self): ...\ndef ship(): ...",
    }
    assert edges_of(files) == {"use.py::f ~> a.py::A.ship"}
    assert edges_of(files | dict.fromkeys(["b.py", "c.py", "d.py"], files["a.py"])) == set()


def test_a_variable_with_two_types_is_not_resolved():
    main = "class B:\n    def pay(self): ...\ndef f(x):\n    y = B()\n    y = x\n    y.pay()"
    assert calls_of(main) == {"B", "~B.pay"}


def test_a_diamond_is_searched_in_pythons_order():
    graph = build(
        {
            "a.py": """
                class Base:
                    def run(self): ...
                class Left(Base): ...
                class Right(Base):
                    def run(self): ...
                class Both(Left, Right, metaclass=type):
                    def go(self):
                        self.run()
            """
        }
    )
    assert edges(graph) == {"a.py::Both.go -> a.py::Right.run"}
    assert [base["name"] for base in graph.relatives("a.py::Both")["bases"]] == ["Left", "Right"]


def test_imports_find_source_folders_but_not_namesakes_of_libraries():
    files = {
        "libs/shop/src/shop/__init__.py": "from . import json\nfrom .cart import total",
        "libs/shop/src/shop/json.py": "import json, yaml",
        "libs/shop/src/shop/yaml.py": "",
        "libs/shop/src/shop/cart.py": CART,
        "scripts/requests.py": "",
        "tests/helpers.py": "",
        "tests/unit/test_cart.py": "import helpers, requests\nfrom shop import total",
    }
    assert {edge.replace("libs/shop/src/", "") for edge in edges_of(files, "import")} == {
        "shop/__init__.py -> shop/json.py",
        "shop/__init__.py -> shop/cart.py",
        "tests/unit/test_cart.py -> tests/helpers.py",
        "tests/unit/test_cart.py -> shop/__init__.py",
        "tests/unit/test_cart.py -> shop/cart.py",
    }


def test_a_package_needs_no_init_file():
    files = {"app/cart.py": CART, "main.py": "from app import cart\ncart.total()"}
    assert edges_of(files) == {"main.py -> app/cart.py::total"}


def test_circles_end():
    files = {
        "a.py": "from b import *\nfrom b import f, B\nclass A(B): ...\nx = y\ny = x\nf()\nA().go()\nx.go()",
        "b.py": "from a import *\nfrom a import f, A\nclass B(A): ...\nmissing()",
    }
    assert edges_of(files) == {"a.py -> a.py::A"}
