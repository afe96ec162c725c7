// Usage: node bundle.js OUTPUT
// Makes one HTML file of src/, with a mark where `furrow` puts the data.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

import { build } from "esbuild";

/**
 * The licence of each package that the bundle has code of.
 * @param {string[]} inputs
 */
function licences(inputs) {
    const packages = new Set(inputs.flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? []));
    return [...packages].sort().map((name) => {
        const file = readdirSync(`node_modules/${name}`).find((each) => /^licen[cs]e/i.test(each));
        if (file === undefined) throw new Error(`${name} has no licence file`);
        return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8").trim()}`;
    });
}

const result = await build({
    entryPoints: ["src/main.ts"],
    outdir: "bundled",
    bundle: true,
    minify: true,
    target: "es2022",
    metafile: true,
    write: false,
    logLevel: "warning",
});

/** @param {string} ending */
const output = (ending) => result.outputFiles.find((file) => file.path.endsWith(ending))?.text ?? "";
const script = output(".js");
// esbuild escapes "</script" only, and this would keep the element from ending too.
if (script.includes("<!--")) throw new Error("the script cannot be inlined");

const notices = licences(Object.keys(result.metafile.inputs)).join(`\n\n${"=".repeat(78)}\n`);
/** @type {Record<string, string | undefined>} */
const parts = {
    script,
    style: output(".css"),
    digest: createHash("sha256").update(script).digest("base64"),
    licences: notices.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
};
const page = readFileSync("src/page.html", "utf8");
writeFileSync(
    process.argv[2],
    page.replace(/@(\w+)@/g, (mark, /** @type {string} */ name) => parts[name] ?? mark),
);
