// node bundle.js FOLDER: bundles the page with the packages in FOLDER/node_modules. Writes its files to FOLDER/page/,
// the same as C++ to FOLDER/include/web_files.inc, and the list of its sources to FOLDER/web_files.d.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, extname, join, resolve } from "node:path";
import { argv } from "node:process";
import { fileURLToPath } from "node:url";

const LIBRARIES = ["preact", "uplot"];
const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const source = join(dirname(fileURLToPath(import.meta.url)), "src");
const folder = resolve(argv[2]);
const licence = (name) => readFileSync(join(folder, "node_modules", name, "LICENSE"), "utf8");
const notices = (...names) => ["/*!", ...names.map((name) => `${name}\n\n${licence(name)}`), "*/"].join("\n");

const { outputFiles, metafile } = await createRequire(join(folder, "package.json"))("esbuild").build({
  absWorkingDir: folder,
  entryPoints: ["app.tsx", "app.css", "index.html", "icon.svg"].map((name) => join(source, name)),
  // An alias is looked up from the working directory, and not from beside the source.
  alias: Object.fromEntries(LIBRARIES.map((name) => [name, name])),
  loader: { ".html": "copy", ".svg": "copy" },
  footer: { js: notices(...LIBRARIES), css: notices("uplot") },
  target: ["chrome117", "firefox121", "safari16.4"],
  outdir: "page",
  bundle: true,
  minify: true,
  metafile: true,
  write: false,
});

for (const name of ["page", "include"]) mkdirSync(join(folder, name), { recursive: true });
const initializers = outputFiles.map(({ path, text }) => {
  writeFileSync(path, text);
  const route = basename(path) === "index.html" ? "/" : `/${basename(path)}`;
  return `WebFile{"${route}", "${TYPES[extname(path)]}", R"gpuward_web(${text})gpuward_web"sv},\n`;
});
const embedded = join(folder, "include", "web_files.inc");
writeFileSync(embedded, initializers.join(""));

const forMake = (path) => resolve(folder, path).replaceAll(" ", "\\ ");
const inputs = Object.keys(metafile.inputs).filter((path) => !path.includes("node_modules"));
writeFileSync(join(folder, "web_files.d"), `${forMake(embedded)}: ${inputs.map(forMake).join(" ")}\n`);
