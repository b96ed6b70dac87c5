// Node loads this ahead of the Svelte server, which has an option for neither of the two.
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

// Judge with the project's TypeScript, as svelte-check does.
const resolve = Module._resolveFilename;
Module._resolveFilename = (name, ...rest) =>
  resolve.call(Module, (name === "typescript" && process.env.LSPGATE_TYPESCRIPT) || name, ...rest);

// The server loads the Vite configuration, on which SvelteKit rewrites its generated files. One is
// a tsconfig.json, so each start would call for the next. Vite needs its own temporary file.
const root = process.cwd() + path.sep;
for (const name of ["writeFileSync", "rmSync", "unlinkSync"]) {
  const original = fs[name];
  fs[name] = (file, ...rest) => {
    const full = typeof file === "string" ? path.resolve(file) : "";
    const isKept = full.startsWith(root) && !/node_modules|\.timestamp-/.test(full.slice(root.length));
    return isKept ? undefined : original(file, ...rest);
  };
}
Module.syncBuiltinESMExports();
