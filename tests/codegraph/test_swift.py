from codegraph_support import kinds, outline

FILES = {
    "Sources/Shop/Cart.swift": """
        import Foundation

        protocol Priced {
            func price() -> Int
        }

        struct Item: Priced {
            func price() -> Int { rounded(1) }
        }

        enum State { case open, paid }

        class Base {
            init() {}
            func touch() {}
        }

        final class Cart: Base {
            private var items: [Item] = []
            var first: Item?
            var total: Int { first?.price() ?? 0 }

            init(size: Int) { super.init() }
            static func make() -> Cart { Cart(size: 1) }
            func append(_ item: Item) {
                items.append(item)
                self.touch()
            }
        }
    """,
    "Sources/Shop/Prices.swift": """
        func rounded(_ n: Int) -> Int { n }

        extension Cart: Priced {
            func price() -> Int {
                guard let item = first else { return 0 }
                touch()
                return item.price()
            }
        }
    """,
    "Tests/ShopTests/CartTests.swift": """
        import XCTest
        @testable import Shop

        final class CartTests: XCTestCase {
            func testDeduced() throws {
                let cart = try Cart.make()
                cart.append(Item())
            }
            func testLabelled(with cart: Cart) { XCTAssertEqual(cart.price(), 0) }
            func testOperand(cart: Cart) { let n = 1 + rounded(2) + cart.price() }
            func testOutside(all: [Item]) { all.append(all[0]) }
            func testUnknown(all: [Cart]) { all.forEach { $0.touch(); $0.append(1) } }
        }
    """,
}


def test_symbols():
    assert kinds(FILES, "Sources/Shop/Cart.swift") == {
        "class": "Base Cart",
        "constructor": "Base.init Cart.init",
        "enum": "State",
        "interface": "Priced",
        "method": "Base.touch Cart.append Cart.make Item.price Priced.price",
        "property": "Cart.total",
        "struct": "Item",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "Tests/ShopTests/CartTests.swift": "Sources/Shop/Cart.swift Sources/Shop/Prices.swift",
    }


def test_calls_follow_modules_and_extensions():
    assert outline(FILES) == {
        "Cart.append": "Base.touch",
        "Cart.init": "Base.init",
        "Cart.make": "Sources/Shop/Cart.swift::Cart",
        "Cart.price": "Base.touch Item.price",
        "Cart.total": "Item.price",
        "CartTests.testDeduced": "Cart.append Cart.make Item",
        "CartTests.testLabelled": "Cart.price",
        "CartTests.testOperand": "Cart.price rounded",
        "CartTests.testUnknown": "~Base.touch",
        "Item.price": "rounded",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Item": "Priced",
        "Sources/Shop/Cart.swift::Cart": "Base",
        "Sources/Shop/Prices.swift::Cart": "Priced",
    }


def test_a_builtins_method_can_only_be_an_extension():
    text = """
        struct Post { func slug() {} }
        extension String { func slug() {} }
        func link() { "title".slug() }
    """
    assert outline({"Post.swift": text}) == {"link": "~String.slug"}


def test_an_extension_of_the_projects_type_is_not_a_builtins():
    files = {
        "Cart.swift": "struct Cart {}",
        "Order.swift": "extension Cart { func reverse() {} }\nfunc f(all: [Int]) { all.reverse() }",
    }
    assert outline(files) == {}
