from codegraph_support import kinds, outline

FILES = {
    "src/Orders/Cart.php": r"""
        <?php
        namespace Shop\Orders;

        use Shop\Support\{Audited, Base as Model};

        interface Priced { public function price(): int; }

        final class Cart extends Model implements Priced, \Countable
        {
            use Audited;

            private \ArrayObject $items;
            private $spare;

            public function __construct(private ?Item $first)
            {
                parent::__construct();
                $this->spare = new Item();
            }
            public static function make(): static { return new self(null); }
            public function append(Item $item): self { $this->items->append($item); $this->audit(); }
            public function price(): int { return $this->first?->price() + count($this->items); }
            public function reserve() { $this->spare->price(); }
        }
    """,
    "src/Orders/Item.php": r"""
        <?php
        namespace Shop\Orders;

        class Item { public function price(): int { return \Shop\Support\net(1); } }
    """,
    "src/Support/Base.php": r"""
        <?php
        namespace Shop\Support;

        trait Audited { public function audit() {} }
        abstract class Base { public function __construct() { helper(); } }
        function net($n) {}
    """,
    "helpers.php": "<?php\nfunction helper() {}\n",
    "index.php": r"""
        <?php
        require_once __DIR__ . '/helpers.php';

        use Shop\Orders;
        use Shop\Orders\Cart;
        use function Shop\Support\net;

        function chained() { Cart::make()->append(new Orders\Item())->price(); }
        function plain() { net(1); helper(); }
        function unknown($cart) { $cart->reserve(); }
        function outside() { $list = new ArrayObject(); $list->append(1); }
    """,
}


def test_symbols():
    assert kinds(FILES, "src/Orders/Cart.php") == {
        "class": "Cart",
        "constructor": "Cart.__construct",
        "interface": "Priced",
        "method": "Cart.append Cart.make Cart.price Cart.reserve Priced.price",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "index.php": "helpers.php src/Orders/Cart.php src/Support/Base.php",
        "src/Orders/Cart.php": "src/Support/Base.php",
    }


def test_calls_follow_namespaces_traits_and_properties():
    assert outline(FILES) == {
        "Base.__construct": "helper",
        "Cart.__construct": "Base.__construct Item",
        "Cart.append": "Audited.audit",
        "Cart.make": "Cart",
        "Cart.price": "Item.price",
        "Cart.reserve": "Item.price",
        "Item.price": "net",
        "chained": "Cart.append Cart.make Cart.price Item",
        "plain": "helper net",
        "unknown": "~Cart.reserve",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Cart": "Audited Base Priced",
    }


def test_a_loop_variable_is_not_the_global_of_that_name():
    text = """
        <?php
        class Cart { function total() {} }
        $cart = new Cart;
        function each($all) { foreach ($all as $key => $cart) { $cart->total(); } }
    """
    assert outline({"a.php": text}) == {"$cart": "Cart", "each": "~Cart.total"}
