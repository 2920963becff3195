import pytest
from codegraph_support import build, edges, edges_of, edit, symbols

LIBRARY = {
    "lib/cart.ts": """
        export class Cart {
          add(item: string): this { return this; }
          push(item: string) {}
        }
        export function total(cart: Cart) {}
        export default total;
    """,
    "lib/private.ts": "function total() {}\nexport const other = 1;",
    "lib/index.ts": """
        export * from './cart';
        export * from './private';
        export * as carts from './cart';
        export { total as summed, default as first } from './cart';
    """,
}


def calls_of(main, name="main.ts"):
    found = edges_of(LIBRARY | {name: main})
    return {edge.partition(" ")[2] for edge in found if edge.startswith(name)}


def test_symbols():
    source = """
        export const LIMIT = 3, double = (n: number) => n * 2;
        interface Priced { price(): number }
        type Id = string;
        enum Colour { Red }
        namespace Tax { export function rate() {} }
        export abstract class Cart {
          constructor() {}
          get size() { return 0; }
          onClick = () => {};
          #secret() {}
          abstract pay(): void;
        }
        const api = { load() {}, users: { load: async () => {} } };
        register({ double() {} });
        export default function () { const local = 1; }
    """
    assert {id.partition("::")[2]: kind for id, kind in symbols(build({"a.ts": source})).items()} == {
        "LIMIT": "variable",
        "double": "function",
        "Priced": "interface",
        "Priced.price": "method",
        "Id": "type",
        "Colour": "enum",
        "Tax": "namespace",
        "Tax.rate": "function",
        "Cart": "class",
        "Cart.constructor": "constructor",
        "Cart.size": "property",
        "Cart.onClick": "method",
        "Cart.#secret": "method",
        "Cart.pay": "method",
        "api": "variable",
        "api.load": "function",
        "api.users.load": "function",
        "<object>.double": "function",
        "default": "function",
    }


@pytest.mark.parametrize("name", ["main.js", "main.ts", "main.tsx"])
@pytest.mark.parametrize(
    "main",
    [
        "import { total } from './lib/cart'; total();",
        "import { total as t } from './lib/cart.js'; t();",
        "import t from './lib/cart'; t();",
        "import * as all from './lib/cart'; all.total();",
        "import { total } from './lib'; total();",
        "import { summed } from './lib'; summed?.();",
        "import { first } from './lib/index'; first();",
        "import { carts } from './lib'; carts.total();",
        "const { total: t } = require('./lib/cart'); t();",
        "const all = require('./lib/cart'); all.total();",
        "async function f() { const { total } = await import('./lib/cart'); total(); }",
        "import { total } from './lib'; const o = { total() { total(); } };",
        "import { total } from './lib'; class A { total() { total(); } }",
    ],
)
def test_a_function_is_found_however_it_is_imported(main, name):
    assert calls_of(main, name) == {"-> lib/cart.ts::total"}


@pytest.mark.parametrize(
    "body",
    [
        "const cart = new Cart(); cart.add('x');",
        "function f(cart?: Cart | null) { cart!.add('x'); }",
        "function f(x: unknown) { (x as Cart).add('x'); }",
        "async function load(): Promise<Cart> {} async function f() { (await load()).add('x'); }",
        "class A { constructor(private cart: Cart) {} f() { this.cart.add('x'); } }",
        "class A { cart = new Cart(); f = () => [1].map(() => this.cart.add('x')); }",
        "class A { constructor() { this.cart = new Cart(); } f() { this.cart.add('x'); } }",
        "class A extends Cart { add() { super.add('x'); } }",
        "interface Props { cart: Cart } function f(props: Props) { props.cart.add('x'); }",
        "let cart; beforeEach(() => { cart = new Cart(); }); it('adds', () => cart.add('x'));",
    ],
)
def test_a_method_is_found_through_the_type_of_its_receiver(body):
    assert "-> lib/cart.ts::Cart.add" in calls_of(f"import {{ Cart }} from './lib';\n{body}")


@pytest.mark.parametrize(
    "body",
    [
        "const items = []; items.push(1);",
        "function f(items) { items.push(1); }",
        "function f(items: Cart[]) { items.push(1); }",
        "function f(total) { total(); }",
        "function f({ a: [total = 1] }) { total(); }",
        "[].map(total => total());",
        "function f(x) { const { total } = x; total(); }",
        "for (const total of []) total();",
        "try {} catch (total) { total(); }",
        "class A extends Cart { f() { return function () { this.add(); }; } }",
    ],
)
@pytest.mark.parametrize("name", ["main.js", "main.ts"])
def test_builtins_and_local_names_reach_no_symbol(body, name):
    assert calls_of(f"import {{ Cart, total }} from './lib';\n{body}", name) == set()


def test_commonjs_exports_and_prototypes():
    files = {
        "a.js": "function one() {}\nmodule.exports = { one, two() { this.three(); }, three: () => {} };",
        "b.js": "exports.four = function () {};",
        "c.js": """
            function Queue() {}
            Queue.prototype.drain = function () { this.flush(); };
            Queue.prototype.flush = function () {};
            module.exports = Queue;
        """,
        "main.js": """
            const a = require('./a'), { four } = require('./b'), Queue = require('./c');
            a.one(); a.two(); four(); new Queue().drain();
        """,
    }
    assert edges_of(files) == {
        "a.js::default.two -> a.js::default.three",
        "c.js::Queue.drain ~> c.js::Queue.flush",
        "main.js -> a.js::one",
        "main.js -> a.js::default.two",
        "main.js -> b.js::four",
        "main.js -> c.js::Queue",
        "main.js ~> c.js::Queue.drain",
    }


def test_a_module_that_exports_itself():
    assert edges_of({"a.js": "import * as a from './a'; let c; c = a; export default c; a.f()"}) == set()


def test_components_are_called_by_their_elements():
    files = {
        "Button.jsx": "export const Button = memo(() => <button/>);\nexport function div() {}",
        "App.tsx": "import { Button, div } from './Button';\nexport const App = () => <div><Button/></div>;",
    }
    assert edges_of(files) == {"App.tsx::App -> Button.jsx::Button"}


def test_inheritance():
    source = "interface A {}\ninterface B extends A {}\nclass C<T> {}\nclass D extends C<A> implements B {}"
    assert edges_of({"a.ts": source}, "inherit") == {
        "a.ts::B -> a.ts::A",
        "a.ts::D -> a.ts::B",
        "a.ts::D -> a.ts::C",
    }


def test_path_aliases_follow_the_configuration():
    config = '{ // Aliases\n "compilerOptions": {"paths": {"@/*": ["./%s/*"],}}, }'
    files = {"web/src/a.ts": "", "web/lib/a.ts": "", "web/src/main.ts": "import '@/a'; import 'react';"}
    graph = build(files | {"web/tsconfig.json": config % "src"})
    assert edges(graph, "import") == {"web/src/main.ts -> web/src/a.ts"}
    edit(graph, {"web/tsconfig.json": config % "lib"})
    assert edges(graph, "import") == {"web/src/main.ts -> web/lib/a.ts"}
    edit(graph, {"web/tsconfig.json": "[broken"})
    assert edges(graph, "import") == set()


def test_workspace_packages():
    files = {
        "packages/ui/package.json": '{"name": "@shop/ui", "main": "dist/index.js"}',
        "packages/ui/src/index.ts": "export function draw() {}",
        "apps/web/main.ts": "import { draw } from '@shop/ui'; draw();",
    }
    assert edges_of(files) == {"apps/web/main.ts -> packages/ui/src/index.ts::draw"}
