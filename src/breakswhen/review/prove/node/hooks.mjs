// Lets a script import the project's source as a bundler would: TypeScript, JSX, and paths with no suffix.
import { readFileSync } from "node:fs";
import modules from "node:module";
import { fileURLToPath } from "node:url";

const SUFFIXES = [".ts", ".tsx", ".js", ".jsx", "/index.ts", "/index.tsx", "/index.js"];

export async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    const sources = [specifier.replace(/js(x?)$/, "ts$1"), specifier.replace(/js$/, "tsx")];
    for (const guess of [...sources, ...SUFFIXES.map((suffix) => specifier + suffix)]) {
      try {
        return await next(guess, context);
      } catch {
        // The first error names what the author wrote.
      }
    }
    throw error;
  }
}

export async function load(url, context, next) {
  if (!url.startsWith("file:")) return next(url, context);
  const file = fileURLToPath(url);
  if (file.endsWith(".json")) return next(url, { ...context, importAttributes: { type: "json" } });
  if (!/\.(m?ts|[jt]sx)$/.test(file)) return next(url, context);
  return { format: "module", source: compile(readFileSync(file, "utf8"), file), shortCircuit: true };
}

function compile(source, file) {
  const typescript = installed("typescript", file);
  if (typescript?.transpileModule) {
    const compilerOptions = { module: "ESNext", target: "ES2022", jsx: "react-jsx" };
    return typescript.transpileModule(source, { fileName: file, compilerOptions }).outputText;
  }
  const esbuild = installed("esbuild", file);
  if (esbuild) {
    const loader = file.endsWith("x") ? "tsx" : "ts";
    return esbuild.transformSync(source, { loader, target: "es2022", jsx: "automatic", sourcefile: file }).code;
  }
  if (modules.stripTypeScriptTypes) return modules.stripTypeScriptTypes(source);
  throw new Error("TypeScript needs Node.js 22.13 or later, or esbuild or typescript (before 7) in node_modules");
}

function installed(name, file) {
  try {
    return modules.createRequire(file)(name);
  } catch (error) {
    if (!["MODULE_NOT_FOUND", "ERR_REQUIRE_ESM", "ERR_PACKAGE_PATH_NOT_EXPORTED"].includes(error.code)) throw error;
  }
}
