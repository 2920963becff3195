from codegraph_support import kinds, outline

FILES = {
    "shop/Cargo.toml": '[package]\nname = "my-shop"\n\n[dependencies]\nserde = "1"\n',
    "shop/src/lib.rs": """
        #[macro_use]
        mod macros;
        pub mod cart;
        mod prices;
        pub use crate::cart::Cart;
        pub use prices::{net as net_price, tax::*};
    """,
    "shop/src/macros.rs": "macro_rules! audit { ($e:expr) => { $e }; }\n",
    "shop/src/prices/mod.rs": "pub mod tax;\npub fn net() -> u32 { self::tax::vat() }\n",
    "shop/src/prices/tax.rs": "pub fn vat() -> u32 { super::net() }\n",
    "shop/src/cart.rs": """
        use crate::prices::{self, tax};
        mod display;

        pub const LIMIT: usize = 3;
        pub trait Named { fn name(&self) -> String; }
        pub trait Priced: Named + Clone {
            fn price(&self) -> u32;
            fn double(&self) -> u32 { self.price() * 2 }
        }
        pub enum State { Open, Paid(u32) }
        pub struct Item;
        pub struct Cart { items: Vec<Item>, first: Option<Box<Item>> }
        pub type Basket = Cart;

        impl Priced for Item {
            fn price(&self) -> u32 { prices::net() + tax::vat() }
        }
        impl Cart {
            pub fn new() -> Self { Self { items: Vec::new(), first: None } }
            pub fn load() -> Result<Cart, String> { Ok(Self::new()) }
            pub fn push(&mut self, item: Item) { self.items.push(item); }
            pub fn reserve(&mut self) { self.items.reserve(1); audit!(1); }
            pub fn total(&self) -> u32 {
                if let Some(item) = &self.first { item.double() } else { self.label() }
            }
        }

        #[cfg(test)]
        mod tests {
            use super::*;

            #[test]
            fn empty() {
                let cart = Cart::load().unwrap();
                assert_eq!(cart.total(), 0);
            }
        }
    """,
    "shop/src/cart/display.rs": """
        use super::Cart;

        impl Cart {
            pub fn label(&self) -> u32 { self.total() }
        }
        impl super::Named for Cart {
            fn name(&self) -> String { String::new() }
        }
    """,
    "app/Cargo.toml": '[package]\nname = "app"\n',
    "app/src/main.rs": """
        use my_shop::cart::{Basket, Priced, State};
        use my_shop::{net_price, Cart as Trolley};
        use std::collections::HashMap;

        fn exported() { net_price(); my_shop::vat(); }
        fn aliased(b: &Basket) { let mut c = Trolley::new(); c.reserve(); b.label(); }
        fn bounded<T: Priced>(a: T, b: &dyn Priced) { a.price(); b.name(); }
        fn clause<T>(a: T) where T: Priced { a.double(); }
        fn variant() { State::Paid(1); }
        fn outside() {
            let mut seen = HashMap::new();
            seen.reserve(1);
            let mut all = vec![1];
            all.reserve(2);
            std::fs::load();
        }
        fn unknown() { carts().for_each(|c| { c.total(); c.push(1); }); }
        fn hidden(exported: fn()) { exported(); }
    """,
}


def test_symbols():
    assert kinds(FILES, "shop/src/cart.rs") == {
        "alias": "Basket",
        "enum": "State",
        "function": "tests.empty",
        "method": (
            "Cart.load Cart.new Cart.push Cart.reserve Cart.total Item.price Named.name "
            "Priced.double Priced.price"
        ),
        "namespace": "tests",
        "struct": "Cart Item",
        "trait": "Named Priced",
        "variable": "LIMIT",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "app/src/main.rs": "shop/src/cart.rs shop/src/lib.rs shop/src/prices/mod.rs",
        "shop/src/cart.rs": "shop/src/cart/display.rs shop/src/prices/mod.rs shop/src/prices/tax.rs",
        "shop/src/cart/display.rs": "shop/src/cart.rs",
        "shop/src/lib.rs": (
            "shop/src/cart.rs shop/src/macros.rs shop/src/prices/mod.rs shop/src/prices/tax.rs"
        ),
        "shop/src/prices/mod.rs": "shop/src/prices/tax.rs",
    }


def test_calls_follow_modules_re_exports_and_impl_blocks():
    assert outline(FILES) == {
        "Cart.label": "Cart.total",
        "Cart.load": "Cart.new",
        "Cart.new": "shop/src/cart.rs::Cart",
        "Cart.reserve": "~audit!",
        "Cart.total": "Cart.label Priced.double",
        "Item.price": "net vat",
        "Priced.double": "Priced.price",
        "aliased": "Cart.label Cart.new Cart.reserve",
        "bounded": "Named.name Priced.price",
        "clause": "Priced.double",
        "exported": "net vat",
        "net": "vat",
        "tests.empty": "Cart.load Cart.total",
        "unknown": "~Cart.total",
        "variant": "State",
        "vat": "net",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Item": "Priced",
        "Priced": "Named",
        "shop/src/cart/display.rs::Cart": "Named",
    }


def test_inline_modules_and_integration_tests():
    files = {
        "src/lib.rs": """
            fn top() {}
            mod outer {
                fn near() {}
                mod inner {
                    use super::near as alias;
                    fn run() { alias(); super::super::top(); }
                }
            }
        """,
        "tests/common/mod.rs": "pub fn setup() {}",
        "tests/cart.rs": "mod common;\nuse crate::common::setup;\nfn check() { setup(); }",
    }
    assert outline(files) == {"outer.inner.run": "outer.near top", "check": "setup"}


def test_a_getter_does_not_hide_its_field():
    text = """
        struct Item;
        struct Cart { item: Item }
        impl Item { fn price(&self) {} }
        impl Cart { fn item(&self) {} fn total(&self) { self.item.price() } }
    """
    assert outline({"lib.rs": text}) == {"Cart.total": "Item.price"}
