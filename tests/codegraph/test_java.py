from codegraph_support import kinds, outline

FILES = {
    "src/shop/Cart.java": """
        package shop;

        import java.util.*;

        public class Cart extends Base implements Priced, Comparable<Cart> {
            public enum State { OPEN, PAID; boolean done() { return this == PAID; } }
            public record Line(Item item, int count) {}
            public static class Builder { public Cart build() { return new Cart(1); } }

            private final List<Item> items = new ArrayList<>();
            private final BitSet flags = new BitSet();
            private Item first;

            public Cart(int size) { super(); }
            public void add(Item item) { items.add(item); touch(); }
            public void flip() { flags.flip(0); }
            public int price() { return this.first.price() + super.version(); }
            public int version() { return owner.price(); }
        }
    """,
    "src/shop/Base.java": """
        package shop;

        abstract class Base {
            protected Item owner;
            Base() {}
            void touch() {}
            int version() { return 0; }
        }
    """,
    "src/shop/Priced.java": "package shop;\npublic interface Priced { int price(); }\n",
    "src/shop/Item.java": "package shop;\npublic class Item implements Priced { public int price() {} }\n",
    "src/util/Money.java": "package util;\npublic class Money { public static int round(int n) {} }\n",
    "src/old/Cart.java": "package old;\npublic class Cart { public void wipe() {} }\n",
    "src/app/Main.java": """
        package app;

        import static util.Money.round;
        import java.util.List;
        import shop.*;
        import shop.Cart.Builder;

        class Main {
            void chained() { var cart = new Builder().build(); cart.add(null); }
            void statics() { round(1); Math.round(2.0); Cart.State.OPEN.done(); }
            void qualified(old.Cart cart) { cart.wipe(); util.Money.round(1); }
            void record(Cart.Line line) { line.item().price(); }
            void loop(List<Item> items) { for (Item item : items) item.price(); items.add(null); }
            <T extends Priced> void bounded(T thing) { thing.price(); }
            void reference(List<Cart> carts) { carts.forEach(Cart::flip); }
            void unknown(List<Cart> carts) { carts.forEach(c -> { c.touch(); c.add(null); }); }
            void anonymous() { new Priced() { public int price() { statics(); return 0; } }; }
        }
    """,
}


def test_symbols():
    assert kinds(FILES, "src/shop/Cart.java") == {
        "class": "Cart Cart.Builder Cart.Line",
        "constructor": "Cart.constructor",
        "enum": "Cart.State",
        "method": (
            "Cart.Builder.build Cart.Line.count Cart.Line.item Cart.State.done Cart.add Cart.flip "
            "Cart.price Cart.version"
        ),
    }


def test_imports():
    assert outline(FILES, "import") == {
        "src/app/Main.java": (
            "src/shop/Base.java src/shop/Cart.java src/shop/Item.java src/shop/Priced.java "
            "src/util/Money.java"
        ),
    }


def test_calls_follow_imports_fields_and_bases():
    assert outline(FILES) == {
        "Cart.Builder.build": "src/shop/Cart.java::Cart",
        "Cart.add": "Base.touch",
        "Cart.constructor": "Base.constructor",
        "Cart.price": "Base.version Item.price",
        "Cart.version": "Item.price",
        "Main.anonymous": "Priced",
        "Main.anonymous.$Priced.price": "Main.statics",
        "Main.bounded": "Priced.price",
        "Main.chained": "Cart.Builder Cart.Builder.build Cart.add",
        "Main.loop": "Item.price",
        "Main.qualified": "Cart.wipe Money.round",
        "Main.record": "Cart.Line.item Item.price",
        "Main.reference": "Cart.flip",
        "Main.statics": "Cart.State.done Money.round",
        "Main.unknown": "~Base.touch",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Item": "Priced",
        "Main.anonymous.$Priced": "Priced",
        "src/shop/Cart.java::Cart": "Base Priced",
    }


def test_a_getter_does_not_hide_its_field():
    text = """
        class Item { void price() {} }
        class Cart { Item item; Object item() {} void total() { item.price(); } }
    """
    assert outline({"Cart.java": text}) == {"Cart.total": "Item.price"}


def test_a_method_inherited_from_a_library_is_not_guessed():
    text = "class Job { void isDone() {} }\nclass Task extends FutureTask { void f() { isDone(); } }"
    assert outline({"Job.java": text}) == {}
