// Prints each standard element of a dump that the validators of @vscode/lsif-protocol reject.
const fs = require("fs");
const { Vertex, Edge } = require(process.argv[2]);

const vertices = new Map();
let checked = 0;
for (const line of fs.readFileSync(process.argv[3], "utf8").trimEnd().split("\n")) {
  const element = JSON.parse(line);
  if (element.label.startsWith("$lsp-max/")) continue;
  const descriptor = (element.type === "vertex" ? Vertex : Edge).getDescriptor(element);
  let valid = descriptor.validate(element);
  if (element.type === "vertex") {
    vertices.set(element.id, descriptor);
  } else {
    const joins = (to) => descriptor.edgeDescriptions.some(
      ([out, into]) => out === vertices.get(element.outV) && into === vertices.get(to));
    valid &&= (element.inVs ?? [element.inV]).every(joins);
  }
  if (!valid) console.log(line.slice(0, 400));
  checked += 1;
}
console.log(`checked ${checked}`);
