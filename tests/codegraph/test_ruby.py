from codegraph_support import kinds, outline

FILES = {
    "lib/shop/base.rb": """
        module Shop
          module Audited
            def audit; end
          end

          class Base
            def save; end
          end

          class Item
            def price; end
          end
        end
    """,
    "lib/shop/cart.rb": """
        require "json"
        require_relative "base"

        module Shop
          class Cart < Base
            include Audited
            attr_reader :first

            def self.build
              new(1)
            end

            class << self
              def empty = build
            end

            def initialize(size)
              @items = []
              @first = Item.new
            end

            def push(item)
              @items.push(item)
              audit
            end

            def save
              super
              self.total
            end

            def total(audit = 0)
              @first.price + audit
            end
          end
        end
    """,
    "app.rb": """
        require "shop/cart"

        def made
          cart = Shop::Cart.new(2)
          cart.push(1)
          ::Shop::Cart.empty
        end

        def unknown(cart)
          cart.total
          cart.push(1)
        end

        def outside
          JSON.build
          "text".price
          GC.save
        end
    """,
}


def test_symbols():
    assert kinds(FILES, "lib/shop/cart.rb") == {
        "class": "Shop.Cart",
        "constructor": "Shop.Cart.initialize",
        "method": ("Shop.Cart.build Shop.Cart.empty Shop.Cart.push Shop.Cart.save Shop.Cart.total"),
        "trait": "Shop",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "app.rb": "lib/shop/cart.rb",
        "lib/shop/cart.rb": "lib/shop/base.rb",
    }


def test_calls_follow_constants_mixins_and_instance_variables():
    assert outline(FILES) == {
        "Shop.Cart.build": "Shop.Cart",
        "Shop.Cart.empty": "Shop.Cart.build",
        "Shop.Cart.initialize": "Shop.Item",
        "Shop.Cart.push": "Shop.Audited.audit",
        "Shop.Cart.save": "Shop.Base.save Shop.Cart.total",
        "Shop.Cart.total": "Shop.Item.price",
        "made": "Shop.Cart Shop.Cart.empty Shop.Cart.push",
        "unknown": "~Shop.Cart.total",
    }


def test_inheritance():
    assert outline(FILES, "inherit") == {
        "Shop.Cart": "Shop.Audited Shop.Base",
    }
