from codegraph_support import kinds, outline

FILES = {
    "include/shop/cart.hpp": """
        #pragma once
        #include <memory>
        #include <vector>

        namespace shop {
        struct Item { int price() const { return 1; } };
        class Base {
        protected:
            void touch();
        };
        class Cart : public Base {
        public:
            explicit Cart(int size);
            ~Cart() { touch(); }
            void push_back(Item item);
            int total() const;
            Item *top();
            static Cart make() { return Cart(1); }
        private:
            std::vector<Item> items_;
            std::unique_ptr<Item> first_;
        };
        template <typename T> T twice(T value) { return value + value; }
        }
    """,
    "src/cart.cpp": """
        #include "shop/cart.hpp"

        namespace shop {
        namespace { int rounded(int n) { return n; } }
        void Base::touch() {}
        Cart::Cart(int size) { this->touch(); }
        void Cart::push_back(Item item) { items_.push_back(item); touch(); }
        int Cart::total() const { return rounded(first_->price()); }
        Item *Cart::top() { return nullptr; }
        }
    """,
    "src/main.cpp": """
        #include <shop/cart.hpp>
        using shop::Cart;
        namespace s = shop;

        void local() { Cart cart(2); cart.total(); }
        void pointer(const shop::Cart *cart) { cart->top()->price(); }
        void deduced() { auto cart = Cart::make(); cart.push_back({}); }
        void smart() { auto item = std::make_unique<shop::Item>(); item->price(); }
        void generic() { s::twice<int>(1); }
        void outside(std::vector<int> &all) { all.push_back(1); std::twice(1); }
    """,
    "test/cart_test.cc": """
        #include "shop/cart.hpp"
        using namespace shop;

        TEST(CartTest, Empty) { Cart::make().total(); }
        TEST(CartTest, Twice) { twice(1); }
    """,
}


def test_symbols():
    assert kinds(FILES, "src/cart.cpp") == {
        "constructor": "shop.Cart.constructor",
        "function": "shop.rounded",
        "method": "shop.Base.touch shop.Cart.push_back shop.Cart.top shop.Cart.total",
        "namespace": "shop",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "src/cart.cpp": "include/shop/cart.hpp",
        "src/main.cpp": "include/shop/cart.hpp",
        "test/cart_test.cc": "include/shop/cart.hpp",
    }


def test_calls_follow_namespaces_and_members_defined_elsewhere():
    assert outline(FILES) == {
        "TEST_CartTest_Empty": "shop.Cart.make shop.Cart.total",
        "TEST_CartTest_Twice": "shop.twice",
        "deduced": "shop.Cart.make shop.Cart.push_back",
        "generic": "shop.twice",
        "local": "shop.Cart shop.Cart.total",
        "pointer": "shop.Cart.top shop.Item.price",
        "shop.Cart.constructor": "shop.Base.touch",
        "shop.Cart.make": "shop.Cart",
        "shop.Cart.push_back": "shop.Base.touch",
        "shop.Cart.total": "shop.Item.price shop.rounded",
        "shop.Cart.~Cart": "shop.Base.touch",
        "smart": "shop.Item shop.Item.price",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "shop.Cart": "shop.Base",
    }


def test_an_export_macro_does_not_hide_a_class():
    text = "class SHOP_API Cart { void clear() {} };\nSHOP_API void wipe(Cart &cart) { cart.clear(); }"
    assert outline({"cart.h": text}) == {"wipe": "Cart.clear"}


def test_the_standard_library_stays_outside_when_a_file_adds_to_it():
    text = "namespace std {}\nstruct Path { void string() {} };\nvoid f() { std::string name; }"
    assert outline({"path.cpp": text}) == {}
