// Loaded before every script, and before any Node.js process that it starts.
import { createRequire, register } from "node:module";

// The tripwire needs this, and it came with Node.js 20.16.
process.getBuiltinModule ??= createRequire(import.meta.url);

register("./hooks.mjs", import.meta.url);
