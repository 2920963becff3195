from codegraph_support import kinds, outline

FILES = {
    "go.mod": "module example.com/shop/v2\n\ngo 1.22\n",
    "cart/cart.go": """
        package cart

        import "sync"

        const Limit = 10

        type Pricer interface{ Price() int }
        type Stocked interface {
            Pricer
            Stock() int
        }
        type Base struct{}
        type Item struct{ cents int }
        type Basket = Cart
        type Cart struct {
            *Base
            mu    sync.Mutex
            first *Item
            items []Item
        }

        func New() *Cart { return &Cart{} }
        func Open() (*Cart, *Item, error) { return nil, nil, nil }
        func Map[T any](items []T) []T { return items }
        func (b *Base) Touch() {}
        func (i Item) Price() int { return i.cents }
    """,
    "cart/methods.go": """
        package cart

        import "strings"

        func (c *Cart) Lock() {}
        func (c *Cart) Grow(n int) {}
        func (c *Cart) Add(item Item) {
            c.mu.Lock()
            c.items = append(c.items, item)
            c.Touch()
            c.first.Price()
        }
        func (c *Cart) Label() {
            var text strings.Builder
            text.Grow(len(c.items))
            strings.Map(nil, "")
        }
    """,
    "cart/cart_test.go": """
        package cart_test

        import . "example.com/shop/v2/cart"

        func TestNew() { New().Label() }
    """,
    "other/other.go": "package other\n\nfunc New() {}\n",
    "main.go": """
        package main

        import (
            "errors"
            "example.com/shop/v2/cart"
            legacy "example.com/shop/v2/other"
        )

        var shared = cart.New()

        func shadowed() {
            cart := cart.New()
            cart.Add(nil)
        }
        func aliased(b *cart.Basket) { legacy.New(); b.Label() }
        func global() { defer shared.Lock() }
        func results() {
            c, item, err := cart.Open()
            c.Grow(1)
            item.Price()
            err.Error()
        }
        func dynamic(p cart.Stocked, x any) { p.Price(); x.(*cart.Cart).Touch() }
        func generic() { cart.Map[int](nil) }
        func outside() { errors.New("no") }
        func unknown(all []cart.Cart) {
            for _, c := range all {
                c.Label()
                c.Lock()
            }
        }
        func callback(shadowed func()) { shadowed() }
    """,
}


def test_symbols():
    assert kinds(FILES, "cart/cart.go") == {
        "alias": "Basket",
        "function": "Map New Open",
        "interface": "Pricer Stocked",
        "method": "Base.Touch Item.Price Pricer.Price Stocked.Stock",
        "struct": "Base Cart Item",
        "variable": "Limit",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "cart/cart_test.go": "cart/cart.go cart/methods.go",
        "main.go": "cart/cart.go cart/methods.go other/other.go",
    }


def test_calls_follow_packages_receivers_and_embedding():
    assert outline(FILES) == {
        "Cart.Add": "Base.Touch Item.Price",
        "TestNew": "Cart.Label cart/cart.go::New",
        "aliased": "Cart.Label other/other.go::New",
        "cart/cart.go::New": "Cart",
        "dynamic": "Base.Touch Pricer.Price",
        "generic": "Map",
        "global": "Cart.Lock",
        "results": "Cart.Grow Open ~Item.Price ~Pricer.Price",
        "shadowed": "Cart.Add cart/cart.go::New",
        "shared": "cart/cart.go::New",
        "unknown": "~Cart.Label",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Cart": "Base",
        "Stocked": "Pricer",
    }


def test_a_nested_module_has_its_own_import_path():
    files = {
        "go.mod": "module shop",
        "tools/go.mod": "module example.com/tools",
        "tools/price-list/list.go": "package pricelist\nfunc Read() {}",
        "main.go": 'package main\nimport "example.com/tools/price-list"\nfunc main() { pricelist.Read() }',
    }
    assert outline(files) == {"main": "Read"}


def test_a_name_is_hidden_only_inside_its_block():
    text = """
        package a
        func f() {}
        func inside() { if f := g(); true { f() } }
        func after() { { f := 1 }; f() }
    """
    assert outline({"a.go": text}) == {"after": "f"}
