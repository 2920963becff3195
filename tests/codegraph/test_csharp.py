from codegraph_support import kinds, outline

FILES = {
    "Shop/Cart.cs": """
        using System.Collections.Generic;

        namespace Shop.Orders;

        public interface IPriced { int Price(); }
        public record Item(string Name) : IPriced { public int Price() => Money.Round(1); }
        public abstract class Base { protected virtual void Touch() {} }
        public partial class Cart : Base, IPriced
        {
            private readonly List<Item> _items = new();
            public Item First { get; set; }
            public Cart(int size) { Audit(); }
            public void Add(Item item) { _items.Add(item); this.Touch(); }
            public int Price() => First?.Price() ?? 0;
            protected override void Touch() { base.Touch(); }
            public static async Task<Cart> LoadAsync() => new Cart(1);
        }
    """,
    "Shop/Cart.Audit.cs": """
        namespace Shop.Orders
        {
            public partial class Cart { void Audit() { Add(null); } }
        }
    """,
    "Shop/Money.cs": """
        namespace Shop;

        public static class Money
        {
            public static int Round(int n) => Math.Round(n);
            public static int Doubled(this int n) => n * 2;
        }
    """,
    "App/Program.cs": """
        using Shop.Orders;
        using static Shop.Money;
        using Basket = Shop.Orders.Cart;

        namespace App;

        class Program
        {
            void Deduced() { var cart = new Basket(1); cart.Add(null); }
            void Statics(int n) { Round(1); n.Doubled(); }
            void Qualified(Shop.Orders.Item item) { item.Price(); Shop.Money.Round(1); }
            async Task Awaited() { var cart = await Cart.LoadAsync(); cart.Price(); }
            void Matched(object o) { if (o is IPriced priced) priced.Price(); }
            void Cast(object o) { ((Item)o).Price(); (o as Cart).Add(null); }
            void Outside(List<Cart> carts) { carts.Add(null); carts.ForEach(c => c.Add(null)); }
        }
    """,
}


def test_symbols():
    assert kinds(FILES, "Shop/Cart.cs") == {
        "class": "Base Cart Item",
        "constructor": "Cart.constructor",
        "interface": "IPriced",
        "method": ("Base.Touch Cart.Add Cart.LoadAsync Cart.Price Cart.Touch IPriced.Price Item.Price"),
        "property": "Cart.First",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "App/Program.cs": "Shop/Cart.Audit.cs Shop/Cart.cs Shop/Money.cs",
    }


def test_calls_follow_namespaces_and_partial_classes():
    assert outline(FILES) == {
        "Cart.Add": "Cart.Touch",
        "Cart.Audit": "Cart.Add",
        "Cart.LoadAsync": "Shop/Cart.cs::Cart",
        "Cart.Price": "Item.Price",
        "Cart.Touch": "Base.Touch",
        "Cart.constructor": "Cart.Audit",
        "Item.Price": "Money.Round",
        "Program.Awaited": "Cart.LoadAsync Cart.Price",
        "Program.Cast": "Cart.Add Item.Price",
        "Program.Deduced": "Cart.Add Shop/Cart.Audit.cs::Cart",
        "Program.Matched": "IPriced.Price",
        "Program.Qualified": "Item.Price Money.Round",
        "Program.Statics": "Money.Round ~Money.Doubled",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Item": "IPriced",
        "Shop/Cart.cs::Cart": "Base IPriced",
    }


def test_a_property_named_after_its_type():
    text = """
        class Item { public Item() {} public void Ship() {} }
        class Gift : Item { Gift() : base() {} }
        class Order { Item Item { get; set; } void Fill() { Item = new Item(); Item.Ship(); } }
    """
    assert outline({"Order.cs": text}) == {
        "Gift.constructor": "Item.constructor",
        "Order.Fill": "Item Item.Ship",
    }


def test_a_type_from_a_global_using_is_guessed_and_a_librarys_is_not():
    files = {
        "Money.cs": "namespace Shop;\nclass Money { public static int Parse() {} }",
        "App.cs": "namespace App;\nclass A { void Own() { Money.Parse(); } void Other() { Int32.Parse(); } }",
    }
    assert outline(files) == {"A.Own": "~Money.Parse"}
