// Prints, as JSON, each call under a folder that names a function, method or class declared there.
// Usage: node calls.cjs TYPESCRIPT FOLDER. A row is [file, line, name, declaring file, declaring line].
const path = require("path");
const ts = require(process.argv[2]);
const root = process.argv[3];
const files = ts.sys.readDirectory(root, [".ts", ".tsx"], ["**/node_modules"]);
const options = { target: "esnext", module: "esnext", moduleResolution: "bundler", jsx: "preserve" };
const program = ts.createProgram(files, { ...ts.convertCompilerOptionsFromJson(options, root).options, types: [] });
const checker = program.getTypeChecker();
const line = (node) => node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
const file = (node) => path.relative(root, node.getSourceFile().fileName);
const rows = [];

function visit(node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
    const name = ts.isPropertyAccessExpression(node.expression) ? node.expression.name : node.expression;
    let symbol = ts.isMemberName(name) && checker.getSymbolAtLocation(name);
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    for (const each of (symbol && symbol.name === name.text && symbol.declarations) || []) {
      const isCode = (part) => part && (ts.isFunctionLike(part) || ts.isClassLike(part));
      if (!file(each).startsWith("..") && (isCode(each) || isCode(each.initializer))) {
        rows.push([file(node), line(name), name.text, file(each), line(each.name || each)]);
      }
    }
  }
  ts.forEachChild(node, visit);
}

files.forEach((name) => visit(program.getSourceFile(name)));
console.log(JSON.stringify(rows));
