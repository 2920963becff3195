from codegraph_support import kinds, outline

FILES = {
    "shop/Cart.kt": """
        package shop

        interface Priced {
            fun price(): Int
        }

        data class Item(val cents: Int) : Priced {
            override fun price() = cents
        }

        open class Base {
            open fun touch() {}
        }

        class Cart(private val first: Item?) : Base(), Priced {
            private val items = mutableListOf<Item>()

            fun add(item: Item) {
                items.add(item)
                touch()
            }

            override fun price(): Int = first?.price() ?: 0
            override fun touch() = super.touch()

            companion object {
                fun make(): Cart = Cart(null)
            }
        }

        object Registry {
            fun register(block: () -> Unit) = block()
        }

        fun Cart.doubled(): Int = this.price() * 2
        fun rounded(n: Int) = Money.round(n)
    """,
    "shop/Money.java": "package shop;\npublic class Money { public static int round(int n) {} }\n",
    "app/Main.kt": """
        package app

        import shop.Cart as Basket
        import shop.*

        fun deduced() {
            val cart = Basket.make()
            cart.add(Item(1))
        }

        fun trailing() = Registry.register { rounded(1) }
        fun extended(cart: Basket) = cart.doubled()
        fun cast(thing: Any) = (thing as Item).price()
        fun outside(all: MutableList<Item>) = all.add(null)
        fun unknown(all: List<Basket>) = all.forEach { it.add(null); it.doubled() }
    """,
}


def test_symbols():
    assert kinds(FILES, "shop/Cart.kt") == {
        "class": "Base Cart Item Registry",
        "function": "doubled rounded",
        "interface": "Priced",
        "method": (
            "Base.touch Cart.add Cart.make Cart.price Cart.touch Item.price Priced.price Registry.register"
        ),
    }


def test_imports():
    assert outline(FILES, "import") == {
        "app/Main.kt": "shop/Cart.kt shop/Money.java",
    }


def test_calls_follow_packages_shared_with_java():
    assert outline(FILES) == {
        "Cart.add": "Cart.touch",
        "Cart.make": "Cart",
        "Cart.price": "Item.price",
        "Cart.touch": "Base.touch",
        "cast": "Item.price",
        "deduced": "Cart.add Cart.make Item",
        "doubled": "Cart.price",
        "extended": "~doubled",
        "rounded": "Money.round",
        "trailing": "Registry.register rounded",
        "unknown": "~doubled",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Cart": "Base Priced",
        "Item": "Priced",
    }


def test_a_builtins_method_can_only_be_an_extension():
    text = """
        class Post {
            fun slug() = 1
        }
        fun String.slug() = 2
        fun link(title: String) = title.slug()
    """
    assert outline({"Post.kt": text}) == {"link": "~slug"}
